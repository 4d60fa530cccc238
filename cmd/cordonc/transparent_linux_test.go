package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// supervision is a policy that has the supervisor make some of a command's calls.
type supervision struct{ name, protection string }

var (
	unsupervised = supervision{"plain", ""}
	supervisions = []supervision{{"writes", `deny_write = ["**/*.guarded"]`}, {"opens", `deny = ["**/*.guarded"]`}}
)

// policyFor writes a policy that grants the project, checks that its protection holds, and returns the flags that use it.
// The file lies outside the project, where it needs no protection of its own.
func (p project) policyFor(s supervision, more string) (flags string) {
	p.Helper()
	p.write(s.name+".hcl", s.protection+"\n"+more+"\n")
	flags = p.path(s.name+".hcl") + " --rw ."
	if made := p.inside(flags, "if touch a.guarded 2>/dev/null; then rm -v a.guarded; fi") != ""; made != (s == unsupervised) {
		p.Fatalf("%s: a.guarded could be made: %v", s.name, made)
	}
	return flags
}

func TestProgramsCannotTellTheSupervisor(t *testing.T) {
	t.Parallel()
	const tracing = `syscalls { allow = ["ptrace", "personality", "process_vm_readv"] }`
	for name, c := range map[string]struct {
		tools                []string
		policy, script, want string
	}{
		"gdb": {
			tools: []string{"gdb", "gcc"}, policy: tracing, want: "$1 = 42\n$2 = 7\n$3 = 7",
			script: `test -e app || { echo 'int answer = 42; int main(void) { return answer; }' >app.c; gcc -g -o app app.c; }
				gdb -nx -batch -ex 'break main' -ex run -ex 'print answer' -ex 'print answer = 7' -ex continue -ex 'print $_exitcode' ./app 2>&1 | grep '^\$'`,
		},
		"strace": {
			tools: []string{"strace"}, policy: tracing,
			script: `echo text >note; strace -f -qq -o trace -e trace=openat,mkdir,mkdirat sh -c 'cat note; cat absent; mkdir made; rmdir made' 2>/dev/null
				sed -En 's/.*"(note|absent|made)".* = /\1 /p' trace`,
			want: "text\nnote 3\nabsent -1 ENOENT (No such file or directory)\nmade 0",
		},
		// The agent makes itself undumpable before it binds its socket and removes it.
		"ssh-agent": {
			tools: []string{"ssh-agent", "ssh-add", "ssh-keygen"},
			script: `rm -f key key.pub agent; ssh-keygen -q -t ed25519 -N '' -C dummy -f key
				ssh-agent -a "$PWD/agent" sh -ec 'ssh-add -q key; ssh-add -T key.pub; ssh-add -l | cut -d" " -f3; ssh-add -qD; ssh-add -l || true'`,
			want: "dummy\nThe agent has no identities.",
		},
		"standard streams": {
			script: `echo pipe | cat /dev/stdin; echo file >note; cat /dev/stdin <note; cat /dev/fd/5 5<note
				echo out >/dev/stdout | cat; (echo error >/dev/stderr) 2>&1 | cat; (echo appended >>/dev/stdout) >>note; cat note
				(rm note; cat /dev/stdin) <note; cat /proc/self/comm`,
			want: "pipe\nfile\nfile\nout\nerror\nfile\nappended\nfile\nappended\ncat",
		},
		"a slash after a link": {
			script: `mkdir -p dir; ln -sfn dir link; touch -h link/; ln -P link/ other 2>/dev/null || echo refused; link link/ other 2>/dev/null || echo refused`,
			want:   "refused\nrefused",
		},
		"process substitution": {
			tools: []string{"bash"},
			script: `bash -ec 'paste <(echo a) <(echo b); echo c | tee >(tr c d) >/dev/null | cat; source <(echo echo e); cat /dev/stdin <<<f'
				mkfifo fifo; echo g >fifo & cat fifo; rm fifo`,
			want: "a\tb\nd\ne\nf\ng",
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachProject(t, c.tools, func(p project) {
				for _, s := range append(supervisions, unsupervised) {
					// The output is a pipe of the user's own, which it may open again.
					if got := p.inside(p.policyFor(s, c.policy), "{ "+c.script+"\n} | cat"); got != c.want {
						p.Errorf("%s: got:\n%s\nwant:\n%s", s.name, got, c.want)
					}
				}
			})
		})
	}
}

func TestJobControlCannotTellTheSupervisor(t *testing.T) {
	// A job is stopped from the keyboard and another by reading in the background. Both then read the terminal.
	const script = `set -m
		sh -c 'echo ready >/dev/tty; read line </dev/tty; echo "first read $line"'
		echo "stopped by $(kill -l $?)"; fg
		sh -c 'read line </dev/tty; echo "second read $line"' & wait $!
		echo "stopped by $(kill -l $?)"; fg
		sh -c 'echo waiting; exec sleep 60'`
	dialog := [][2]string{
		{"ready", "\x1a"}, {"stopped by TSTP", "one\n"}, {"first read one", ""}, {"stopped by TTIN", "two\n"}, {"second read two", ""}, {"waiting", "\x03"},
	}
	// A script that starts the tests with "&" has them ignore SIGINT. The shell would inherit that, unless the signal is caught.
	if signal.Ignored(os.Interrupt) {
		caught := make(chan os.Signal, 1)
		signal.Notify(caught, os.Interrupt)
		t.Cleanup(func() { signal.Stop(caught) })
	}
	eachProject(t, []string{"bash"}, func(p project) {
		p.files("jobs.sh", "trap : INT\n"+script+"\n")
		for _, s := range append(supervisions, unsupervised) {
			cmd := p.sandboxed(p.policyFor(s, ""), "exec bash jobs.sh")
			terminal, err := pty.Start(cmd)
			p.must(err)
			watchdog := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
			var shown strings.Builder
			lines, left := bufio.NewScanner(io.TeeReader(terminal, &shown)), dialog
			for lines.Scan() {
				if len(left) > 0 && strings.HasSuffix(lines.Text(), left[0][0]) {
					_, _ = terminal.WriteString(left[0][1])
					left = left[1:]
				}
			}
			err = cmd.Wait()
			_, _ = watchdog.Stop(), terminal.Close()
			if len(left) > 0 || cmd.ProcessState.ExitCode() != 130 {
				p.Errorf("%s: %v, with %q still to come, after:\n%s", s.name, err, left, &shown)
			}
		}
	})
}

func TestMountPointStaysUnderAnotherName(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p.files("dir/point", "covered", "../other", "mounted")
		mounts := fmt.Sprintf("mount \"/alias\" {\nfrom = %q\nwritable = true\n}\nmount \"/alias/dir/point\" { from = %q }", p.path("project"), p.path("other"))
		for _, s := range append(supervisions, unsupervised) {
			flags := p.policyFor(s, mounts)
			p.refuses(flags, "rm dir/point", "mv dir/point moved", "touch new; mv new dir/point")
			p.want(p.inside(flags, "cat /alias/dir/point"), "mounted")
		}
	})
}

// Whether a directory ignores case is found out by its name, which the host can take away at any moment.
func TestRenamingAParentDoesNotMakeAPatternIgnoreCase(t *testing.T) {
	p := callersProject(t)
	p.files("policy.hcl", "read_write = [\".\"]\ndeny = [\"**/N*s\"]\n", "a/dir/notes", "shown\n", "a/dir/Notes", "secret\n", "read.sh", `
		cd a/dir; : >../../started
		for i in $(seq 2000); do read line <notes; done
		cat Notes 2>/dev/null; echo $line; : >../../ended`)
	done := make(chan struct{})
	go func() {
		defer close(done)
		exists := func(name string) bool { _, err := os.Stat(p.path("project/" + name)); return err == nil }
		for from, to := "project/a", "project/b"; !exists("ended") && t.Context().Err() == nil; time.Sleep(100 * time.Microsecond) {
			if exists("started") && os.Rename(p.path(from), p.path(to)) == nil {
				from, to = to, from
			}
		}
	}()
	t.Cleanup(func() { <-done })
	if got := p.outside("../cordonc run policy.hcl -- sh read.sh 2>&1"); got != "shown" {
		t.Errorf("got %.300q", got)
	}
}
