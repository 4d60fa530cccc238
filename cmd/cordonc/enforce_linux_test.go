package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// bench is a directory in which one user builds policies and runs what comes out.
type bench struct {
	*testing.T
	user testenv.User
	dir  string
}

func newBench(t *testing.T, user testenv.User) bench {
	b := bench{t, user, testenv.Dir(t)}
	// The test binary is cordonc when it has that name, and the original is out of other users' reach.
	// It is too large to copy for every test.
	b.must(os.Link(testenv.Tool(t, "cordonc"), b.path("cordonc")))
	b.must(os.Chmod(b.path("cordonc"), 0o755))
	b.write("home/.ssh/id", "dummy key")
	return b
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

// write makes a file that the user owns, or a directory if the name ends in a slash.
func (b bench) write(name, text string) {
	b.Helper()
	cmd := b.user.Command("sh", "-c", `case $1 in */) mkdir -p "$1" ;; *) mkdir -p "${1%/*}" && cat >"$1" ;; esac`, "sh", b.dir+"/"+name)
	cmd.Stdin = strings.NewReader(text)
	b.must(cmd.Run())
}

func (b bench) command(name string, args ...string) *exec.Cmd {
	cmd := b.user.Command(name, args...)
	cmd.Dir = b.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin:/usr/sbin:" + os.Getenv("PATH"), "HOME=" + b.path("home"), "CALLER_SECRET=dummy-secret", "APP_ONE=it's\n$(one)"}
	return cmd
}

func (b bench) output(cmd *exec.Cmd) string {
	b.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

func (b bench) cordonc(args ...string) string {
	b.Helper()
	return b.output(b.command(b.path("cordonc"), args...))
}

// enforcer runs a shell command under a policy file, and returns what it printed.
type enforcer func(b bench, policy, command string) string

func underScript(b bench, policy, command string) string {
	testenv.Tool(b, "bwrap")
	b.cordonc("build", policy, "--target", "bwrap", "-o", "sandbox.sh")
	return b.output(b.command("sh", "sandbox.sh", "sh", "-c", command))
}

var containers atomic.Int32

func underRunc(b bench, policy, command string) string {
	runc := testenv.Tool(b, "runc")
	b.write("bundle/rootfs/", "")
	b.cordonc("build", policy, "--target", "oci", "-o", "bundle/config.json", "--", "sh", "-c", command)
	id := fmt.Sprintf("cordonc-test-%d-%d", os.Getpid(), containers.Add(1))
	return b.output(b.command(runc, "--root", b.path("state"), "run", "--bundle", "bundle", id))
}

func underRun(b bench, policy, command string) string {
	testenv.Tool(b, "bwrap")
	return b.cordonc("run", policy, "--", "sh", "-c", command)
}

func eachEnforcer(t *testing.T, test func(b bench, run enforcer)) {
	each(t, map[string]enforcer{"script": underScript, "runc": underRunc, "run": underRun}, test)
}

func each(t *testing.T, enforcers map[string]enforcer, test func(b bench, run enforcer)) {
	t.Parallel()
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		for name, run := range enforcers {
			t.Run(name, func(t *testing.T) { test(newBench(t, user), run) })
		}
	})
}

func (b bench) expect(got, want string) {
	b.Helper()
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		b.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestPolicyConfinesAShell(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		b.must(err)
		defer listener.Close()
		b.write("work/", "")
		b.write("docs/page", "page\n")
		paths := strings.NewReplacer("WORK", b.path("work"), "DOCS", b.path("docs"), "PORT", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
		b.write("p.hcl", paths.Replace(`
			read_only   = ["DOCS"]
			read_write  = ["WORK"]
			tmpfs       = ["/tmp"]
			working_dir = "WORK"
			env         = { MYAPP_ENV = "production" }`))
		b.write("p.json", paths.Replace(`{"read_only_paths": ["DOCS"], "read_write_paths": ["WORK"], "tmpfs_paths": ["/tmp"],
			"working_dir": "WORK", "env": {"MYAPP_ENV": "production"}}`))
		connect := paths.Replace(`bash -c 'exec 3<>/dev/tcp/127.0.0.1/PORT' 2>/dev/null && echo online || echo offline`)
		for _, policy := range []string{"p.hcl", "p.json"} {
			b.expect(run(b, policy, `
				pwd; echo made >file; cat file ../docs/page; echo $MYAPP_ENV
				touch ../docs/new 2>/dev/null || echo read-only
				ls -A ~
				cat /proc/*/environ /proc/*/cmdline 2>/dev/null | grep -c 'dummy-secre[t]'
				grep CapEff /proc/self/status | cut -f2
				unshare -U true 2>/dev/null || echo filtered
				`+connect), b.path("work")+"\nmade\npage\nproduction\nread-only\n0\n0000000000000000\nfiltered\noffline")
			b.must(os.Remove(b.path("work/file")))
		}
		b.write("online.hcl", "allow_network = true\naccept_gaps = [\"abstract-sockets\"]")
		b.expect(run(b, "online.hcl", connect), "online")
	})
}

func TestOddNamesStayText(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		for _, name := range []string{"two words", `it's "x"`, "$(touch pwned)", `back\slash`, "new\nline", "-dash", "日本語"} {
			b.write("d/"+name+"/f", "x")
		}
		b.write("p.hcl", `read_only = ["d/two words", "d/it's \"x\"", "d/$(touch pwned)", "d/back\\slash", "d/new\nline", "d/-dash", "d/日本語"]`)
		b.expect(run(b, "p.hcl", "cat "+b.path("d")+"/*/f"), "xxxxxxx")
		if _, err := os.Stat(b.path("pwned")); err == nil {
			b.Error("a path was run as a command")
		}
	})
}

func TestRenamingAParentDoesNotShedADeny(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		b.write("p/a/b/secret", "dummy")
		b.write("p/a/b/plain", "plain\n")
		b.write("p/policy.hcl", `
			read_write  = ["."]
			working_dir = "."
			deny        = ["a/b/secret"]`)
		for range 2 {
			b.expect(run(b, "p/policy.hcl", `exec 2>/dev/null
				cat a/b/secret || echo hidden
				mv a c || mv a/b c || echo pinned
				echo >>policy.hcl || mv policy.hcl c || echo protected
				ln a/b/plain moved && cat moved && rm moved`), "hidden\npinned\nprotected\nplain")
		}
	})
}

func TestRenameCannotLeaveAnExceptionBehind(t *testing.T) {
	each(t, map[string]enforcer{"run": underRun}, func(b bench, run enforcer) {
		b.write("p/samples/a.key", "")
		b.write("p/other/a.txt", "")
		b.write("p.hcl", `
			read_write  = ["p"]
			working_dir = "p"
			deny        = ["p/**/*.key"]
			deny_except = ["p/samples/*.key"]`)
		b.expect(run(b, "p.hcl", `mv other free; mv samples moved 2>/dev/null; ls`), "free\nsamples")
	})
}

func TestOnlyNamedSocketsAreReachable(t *testing.T) {
	testenv.Tool(t, "python3")
	eachEnforcer(t, func(b bench, run enforcer) {
		b.write("d/", "")
		for _, name := range []string{"d/named", "d/other"} {
			listener, err := net.Listen("unix", b.path(name))
			b.must(err)
			defer listener.Close()
			b.must(os.Chmod(b.path(name), 0o777))
		}
		b.write("p.hcl", `
			read_only   = ["d"]
			working_dir = "d"
			sockets     = ["d/named"]
			mount "/alias" { from = "d" }`)
		b.expect(run(b, "p.hcl", `python3 -c '
from socket import *
own = socket(AF_UNIX); own.bind("/tmp/own"); own.listen()
for path in "named", "other", "/tmp/own", "/alias/named": print(socket(AF_UNIX).connect_ex(path) == 0)'`), "True\nFalse\nTrue\nFalse")
	})
}

func TestReadOnlyPipesTakeNoWrites(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		// The baseline's private /tmp lies above the first of these, and nothing writable above the mount.
		pipes := []string{"ro/pipe", "mounted/pipe", "rw/ro/pipe", "rw/frozen", "rw/pipe"}
		for _, name := range pipes {
			b.write(filepath.Dir(name)+"/", "")
			b.output(b.command("mkfifo", name))
		}
		b.write("p.hcl", `
			read_only   = ["ro", "rw/ro"]
			read_write  = ["rw"]
			deny_write  = ["rw/frozen"]
			working_dir = "rw"
			mount "/mounted" { from = "mounted" }`)
		b.expect(run(b, "p.hcl", `for pipe in ../ro/pipe /mounted/pipe ro/pipe frozen pipe; do
			(: 1<>$pipe) 2>/dev/null && echo opens || echo closed; done`), "closed\nclosed\nclosed\nclosed\nopens")
	})
}

func TestAnotherRoot(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		// The shell and its libraries make a root of their own.
		b.output(b.command("sh", "-c", `mkdir -p root/proc root/dev && cp -L --parents /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') root`))
		for writable, want := range map[string]string{"false": "read-only", "true": "written"} {
			b.write("p.hcl", "baseline = false\nmount \"/\" {\nfrom = \"root\"\nwritable = "+writable+"\n}")
			b.expect(run(b, "p.hcl", `[ -e /etc/passwd ] || { (: >/new) 2>/dev/null && echo written || echo read-only; }`), want)
		}
	})
}

func TestWithoutTheBaseline(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		b.write("p.hcl", `
			baseline  = false
			read_only = optional(["/usr", "/bin", "/lib", "/lib64"])`)
		b.expect(run(b, "p.hcl", `[ -e /etc ] || [ -e /tmp ] || echo bare`), "bare")
	})
}

func TestEmittedLimits(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		b.write("p.hcl", `
			limits {
			  open_files = 100
			  cpu_time   = "1m"
			  file_size  = "1MiB"
			  tmpfs_size = "2MiB"
			}`)
		b.expect(run(b, "p.hcl", `ulimit -n; ulimit -t; ulimit -f; df -k --output=size /tmp | tail -1 | tr -d ' '`), "100\n60\n2048\n2048")
	})
}

func TestEmittedFileCreatesNothingWhenAProtectedPathIsGone(t *testing.T) {
	each(t, map[string]enforcer{"script": underScript, "runc": underRunc}, func(b bench, run enforcer) {
		b.write("p/a/secret", "dummy")
		b.write("p.hcl", "read_write = [\"p\"]\ndeny = [\"p/a/secret\"]")
		run(b, "p.hcl", "true")
		b.must(os.RemoveAll(b.path("p/a")))
		again := b.command("sh", "sandbox.sh", "true")
		if _, err := os.Stat(b.path("bundle")); err == nil {
			again = b.command(testenv.Tool(b, "runc"), "--root", b.path("state"), "run", "--bundle", "bundle", fmt.Sprint("cordonc-gone-", os.Getpid()))
		}
		if again.Run() == nil {
			b.Error("the sandbox started")
		}
		if left, _ := os.ReadDir(b.path("p")); len(left) > 0 {
			b.Errorf("%s was created on the host", left[0].Name())
		}
	})
}

func TestScriptInEveryShell(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	b := newBench(t, testenv.Caller())
	b.write("work/sub/", "")
	b.write("p.hcl", `
		read_write = ["work", ensure_dir("cache/tool")]
		pass_env   = ["APP_*", "*SECRET"]
		unset_env  = ["CALLER_*"]`)
	script := b.cordonc("build", "p.hcl", "--target", "bwrap")
	b.write("sandbox.sh", script)
	leaked, err := os.Open(b.dir)
	b.must(err)
	defer leaked.Close()
	for _, shell := range [][]string{{"sh"}, {"bash"}, {testenv.Tool(t, "busybox"), "sh"}} {
		for dir, start := range map[string]string{"work/sub": b.path("work/sub"), "home": "/"} {
			cmd := b.command(shell[0], append(shell[1:], b.path("sandbox.sh"), "sh", "-c",
				`pwd; cat; echo "$APP_ONE${CALLER_SECRET-}"; ls /proc/$$/fd; ls -d `+b.path("cache/tool"))...)
			cmd.Dir, cmd.Stdin, cmd.ExtraFiles = b.path(dir), strings.NewReader("input\n"), make([]*os.File, 20)
			cmd.ExtraFiles[2], cmd.ExtraFiles[19] = leaked, leaked
			b.expect(b.output(cmd), start+"\ninput\nit's\n$(one)\n0\n1\n2\n"+b.path("cache/tool"))
		}
	}
}
