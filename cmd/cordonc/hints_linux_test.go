package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// refusedCommand is a command that a policy refuses, with the places that must give a hint for it.
// Its texts are for a shell, and $PORT is a server of the host.
type refusedCommand struct {
	name string
	// policy is policy.hcl, with each attribute on one line. Without one there are only flags.
	policy, flags, setup, command string
	// question asks explain. report and failure say that --report and the plain run have the hint too.
	question        string
	report, failure bool
	// names is part of every hint.
	names string
}

const (
	ownProject  = `read_write = ["."]` + "\n"
	curl        = "curl -fsS -o /dev/null "
	curlByProxy = curl + "--noproxy '' "
	newTool     = `mkdir -p ~/.local/bin ~/opt; printf '#!/bin/sh\n' >~/.local/bin/tool; chmod +x ~/.local/bin/tool; `
	newNote     = "mkdir ~/notes; echo old >~/notes/a; "
)

var refusedCommands = []refusedCommand{
	{name: "read", policy: ownProject, setup: newNote, command: "cat ~/notes/a", question: "--read ~/notes/a", report: true},
	{name: "read by flags", flags: "--rw .", setup: `echo >~/"it's a"`, command: `cat ~/"it's a"`, question: `--read ~/"it's a"`, report: true, names: "--ro"},
	{name: "read through a link", policy: ownProject, setup: newNote + "ln -s ~/notes/a a", command: "cat a", question: "--read a", report: true},
	{name: "read a hidden link", policy: ownProject, setup: newNote + "ln -s notes/a ~/link", command: "cat ~/link", question: "--read ~/link", report: true},
	{name: "read where a pattern would deny", policy: ownProject + `deny = ["**/a"]`, setup: newNote, command: "cat ~/notes/a", question: "--read ~/notes/a", report: true},
	{name: "hidden working directory", setup: "touch here", command: "cat here", report: true, names: "--ro"},
	{name: "write", policy: `read_only = ["."]`, setup: "touch old", command: "truncate -s 1 old", question: "--write old", report: true},
	{name: "create", policy: `read_only = ["."]`, command: "touch new", question: "--write new", report: true},
	{name: "create by flags", flags: "--ro .", command: "touch new", question: "--write new", report: true, names: "--rw"},
	{name: "create elsewhere", policy: ownProject, setup: newNote, command: "touch ~/notes/b", question: "--write ~/notes/b", report: true},
	{name: "remove", policy: `read_only = ["."]`, setup: "mkdir d; touch d/old", command: "rm d/old", report: true},
	{name: "exec", policy: ownProject, setup: newTool, command: "~/.local/bin/tool", question: "--read ~/.local/bin/tool", report: true, failure: true},
	{name: "exec by flags", flags: "--rw .", setup: newTool, command: "~/.local/bin/tool", failure: true, names: "--ro"},
	{name: "exec a denied file", policy: ownProject + `deny = ["*.sh"]`, setup: newTool + "cp ~/.local/bin/tool t.sh", command: "./t.sh", failure: true},
	{name: "exec a link", policy: ownProject, setup: newTool + "ln -s ~/.local/bin/tool t", command: "./t", report: true, failure: true},
	{name: "interpreter", policy: ownProject, setup: newTool + `cp /bin/sh ~/opt; echo "#!$HOME/opt/sh" >t; chmod +x t`, command: "./t", report: true, failure: true},
	{name: "exec under mayi", flags: "mayi.ini", setup: newTool + `printf '[*]\n$HOME/\\.local.* = allow\n' >mayi.ini`, command: "~/.local/bin/tool", report: true, failure: true},

	{name: "deny", policy: ownProject + `deny = ["**/.env"]`, setup: "touch .env", command: "cat .env", question: "--read .env", report: true},
	{name: "deny of one file", policy: ownProject + `deny = ["key"]`, setup: "touch key", command: "cat key", question: "--read key", report: true},
	{name: "deny by a mount", policy: ownProject + `deny = ["**/.env"]`, flags: "--accept-gap late-match", setup: "echo a >.env", command: "test -s .env", report: true},
	{name: "deny_write", policy: ownProject + `deny_write = ["*.lock"]`, command: "touch a.lock", question: "--write a.lock", report: true},
	{name: "preset's list", policy: ownProject + `use "secrets" {}`, setup: "touch .env", command: "cat .env", question: "--read .env", report: true, names: "secrets_except"},
	{name: "preset's list by flags", flags: `--rw . --use secrets --var 'secrets_except=["a.pem"]'`, setup: "touch .env a.pem", command: "cat a.pem .env", question: "--read .env", report: true, names: "secrets_except"},
	{name: "preset's switch", policy: ownProject + `use "git" {}`, setup: "git init -q; mkdir sub", command: "mkdir sub/.git", question: "--write sub/.git", report: true, names: "git_nested"},
	{name: "another preset's list", policy: ownProject + `use "autorun" {}`, setup: "mkdir -p .github/workflows", command: "touch .github/workflows/a.yml", question: "--write .github/workflows/a.yml", report: true, names: "autorun_"},
	{name: "preset with no variable", policy: ownProject + `use "secrets" {}`, setup: "mkdir ~/.aws; touch ~/.aws/config", command: "cat ~/.aws/config", question: "--read ~/.aws/config", report: true, names: "no variable"},

	{name: "socket", policy: ownProject, command: curl + "--unix-socket ~/app.sock http://localhost", question: "--connect ~/app.sock", report: true},
	{name: "loopback port", policy: ownProject, command: curl + "localhost:$PORT", question: "--connect localhost:$PORT", report: true, names: "loopback_ports"},
	{name: "loopback port by flags", flags: "--rw .", command: curl + "127.0.0.1:$PORT", question: "--connect 127.0.0.1:$PORT", report: true, names: "--allow-host"},
	{name: "loopback port without namespaces", flags: "--rw . --backend landlock", command: curl + "localhost:$PORT", report: true},
	{name: "no network", flags: "--rw . --no-network", command: curl + "localhost:$PORT", question: "--connect localhost:$PORT"},
	{name: "host", policy: ownProject + `allow_hosts = ["other.localhost"]`, command: curlByProxy + "app.localhost:$PORT", question: "--connect app.localhost:$PORT", report: true, failure: true},
	{name: "another port", policy: ownProject + `allow_hosts = ["app.localhost:1"]` + "\nloopback_ports = [$PORT]", command: curlByProxy + "app.localhost:$PORT", question: "--connect app.localhost:$PORT", report: true, failure: true},
	{name: "private address", flags: "--rw . --allow-host app.localhost:$PORT", command: curlByProxy + "app.localhost:$PORT", question: "--connect app.localhost:$PORT", report: true, failure: true, names: "loopback_ports"},
	{name: "deny_hosts", policy: ownProject + "allow_network = true\n" + `deny_hosts = ["app.localhost"]`, command: curlByProxy + "app.localhost:$PORT", question: "--connect app.localhost:$PORT", report: true},

	{name: "syscall", policy: ownProject, command: "setarch -R true", question: "--syscall 'personality(0x40000)'", report: true},
	{name: "denied syscall", policy: ownProject + `syscalls { deny = ["uname"] }`, command: "uname", question: "--syscall uname", report: true},
	{name: "variable", policy: ownProject, setup: `echo 'test -n "$STAGE"' >t.sh`, command: "sh t.sh", report: true},
	{name: "variable by flags", flags: "--rw .", command: "printenv STAGE", report: true, names: "--env"},
	{name: "policy's variable", policy: ownProject + `variable "stage" {}` + "\nenv = { A = var.stage }", command: "true", failure: true},
	{name: "wall_time", policy: ownProject + `limits { wall_time = "50ms" }`, command: "sleep 0.5", failure: true},
	{name: "file_size", policy: ownProject + `limits { file_size = "1KiB" }`, command: "truncate -s 1M big", failure: true},
	{name: "gap", policy: ownProject + `tmpfs = ["/srv"]`, flags: "--backend landlock", command: "true", failure: true},
}

// follower does what a hint says, to policy.hcl or to the flags.
type follower struct {
	project
	lines []string
	flags string
}

func (f *follower) save() {
	if f.lines != nil {
		f.files("policy.hcl", strings.Join(f.lines, "\n")+"\n")
	}
}

// cordonc runs a command line of it, and reports whether that succeeded.
func (f *follower) cordonc(verb, rest string) (string, bool) {
	flags := f.flags
	if f.lines != nil {
		flags = "policy.hcl " + flags
	}
	out, err := f.shell(fmt.Sprintf("%s %s %s %s", f.path("cordonc"), verb, flags, rest)).CombinedOutput()
	return string(out), err == nil
}

func (f *follower) follow(hint string) {
	each := func(pattern string, do func(found []string)) {
		expression := regexp.MustCompile(pattern)
		for _, found := range expression.FindAllStringSubmatch(hint, -1) {
			do(found)
		}
		hint = expression.ReplaceAllString(hint, "")
	}
	line := func(number string) *string {
		n, err := strconv.Atoi(number)
		f.must(err)
		return &f.lines[n-1]
	}
	const place = `policy\.hcl:(\d+):\d+`
	each(`change (--ro .*) to (--rw .*)`, func(m []string) { f.flags = strings.Replace(f.flags, m[1], m[2], 1) })
	each(`drop (--no-network)`, func(m []string) { f.flags = strings.Replace(f.flags, m[1], "", 1) })
	each(`(?:pass|Or these flags:)\s+(--.*?)(?:, or give it a default)?\n`, func(m []string) { f.flags += " " + m[1] })
	if f.lines == nil {
		return
	}
	each(`set (.*) in the use block at `+place, func(m []string) { *line(m[2]) = strings.Replace(*line(m[2]), "{}", "{ "+m[1]+" }", 1) })
	each(`take (".*?") out of \w+ at `+place, func(m []string) { *line(m[2]) = strings.Replace(*line(m[2]), m[1], "", 1) })
	each(`make the grant at `+place+` writable`, func(m []string) { *line(m[1]) = strings.Replace(*line(m[1]), "read_only", "read_write", 1) })
	each(`remove the (?:use block|entry) at `+place, func(m []string) { *line(m[1]) = "" })
	each(`(?s)ended by .*?limit.*?`+place+`|`+place+`: error: .*?ended by .*?limit`, func(m []string) { *line(m[1] + m[2]) = "" })
	each(`(?m)^ *\d+ \|.*$`, func([]string) {}) // excerpts
	each(`syscalls \{.*\}`, func(m []string) { f.lines = append(f.lines, m[0]) })
	each(`(\w+ = \[)(.*?)\]`, func(m []string) {
		for i, own := range f.lines {
			if rest, has := strings.CutPrefix(own, m[1]); has {
				f.lines[i] = m[1] + m[2] + ", " + rest
				return
			}
		}
		f.lines = append(f.lines, m[0])
	})
	f.save()
}

// hintsProject is a project with a web server on $PORT and on ~/app.sock.
func hintsProject(t *testing.T) (p project, port string) {
	p = newProject(t, testenv.Caller(), "curl", "git")
	p.files("../registry/package", "fetched")
	port = strconv.Itoa(p.registry())
	socket, err := net.Listen("unix", p.path("home/app.sock"))
	p.must(err)
	p.Cleanup(func() { _ = socket.Close() })
	go func() { _ = http.Serve(socket, http.FileServer(http.Dir(p.path("registry")))) }()
	p.env = append(p.env, "PORT="+port, "STAGE=test")
	return p, port
}

// askFor returns the hint of a source, and whether the command was allowed after all.
func (c refusedCommand) askFor(source string, f *follower) (hint string, worked bool) {
	switch source {
	case "explain":
		hint, worked = f.cordonc("explain", c.question)
		_, hint, _ = strings.Cut(hint, "hint: ")
	case "report":
		// With env first, the sandbox starts even if the program cannot.
		hint, worked = f.cordonc("run --report", "-- env "+c.command)
		_, hint, _ = strings.Cut("\n"+hint, "\ncordonc: ")
	default:
		hint, worked = f.cordonc("run", "-- "+c.command)
	}
	return hint, worked
}

func TestEveryHintWorks(t *testing.T) {
	t.Parallel()
	shared, port := hintsProject(t)
	for _, c := range refusedCommands {
		for source, has := range map[string]bool{"explain": c.question != "", "report": c.report, "error": c.failure} {
			if !has {
				continue
			}
			t.Run(c.name+"/"+source, func(t *testing.T) {
				f := follower{project: shared, flags: c.flags}
				f.T = t
				f.outside("find . -mindepth 1 -delete; find ~ -mindepth 1 ! -name app.sock -delete; " + c.setup)
				if c.policy != "" {
					f.lines = strings.Split(strings.ReplaceAll(strings.TrimSpace(c.policy), "$PORT", port), "\n")
				}
				f.save()
				hint, worked := c.askFor(source, &f)
				if worked {
					t.Fatalf("the command was not refused:\n%s", hint)
				}
				f.want(hint, c.names)
				f.follow(hint)
				if out, worked := f.cordonc("run", "-- "+c.command); !worked {
					t.Errorf("after following\n%s\nwith %s %q, it still fails:\n%s", hint, f.flags, f.lines, out)
				}
			})
		}
	}
}

func TestHintForAServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, testenv.Caller(), "python3")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	address := free.Addr().(*net.TCPAddr)
	p.must(free.Close())
	f := follower{project: p, lines: []string{ownProject, `use "python" {}`}}
	f.save()
	serve := fmt.Sprintf(`import socket; s = socket.create_server(("127.0.0.1", %d))`, address.Port)
	hint, _ := f.cordonc("run --report", "-- python3 -c '"+serve+"'")
	f.follow(hint)

	server := p.start(p.path("cordonc"), "run", "policy.hcl", "--", "python3", "-uc", serve+"; print(); s.accept()")
	ready, err := server.StdoutPipe()
	p.must(err)
	p.must(server.Start())
	_, err = ready.Read(make([]byte, 1))
	p.must(err)
	client, err := net.DialTCP("tcp", nil, address)
	if err != nil {
		t.Errorf("after following\n%s\nthe host cannot connect: %v", hint, err)
		p.must(server.Process.Signal(os.Interrupt))
	} else {
		defer func() { _ = client.Close() }()
	}
	p.must(server.Wait())
}

func TestReportPutsTheCauseFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, testenv.Caller(), "npm")
	p.files("../registry/absent", "", "package.json", `{"dependencies": {"left": "1.0.0"}}`)
	port := p.registry()
	report := func(command string) string {
		out, _ := p.shell(p.path("cordonc") + " run --use node --rw . --report -- " + command).CombinedOutput()
		_, text, _ := strings.Cut("\n"+string(out), "\ncordonc: ")
		return text
	}
	got := report(fmt.Sprint("npm install --fetch-retries 0 --registry http://localhost:", port))
	if !strings.HasPrefix(got, fmt.Sprintf("refused\n  connect  localhost:%d\n", port)) || strings.Contains(got, "read") {
		t.Errorf("want the registry and no file:\n%s", got)
	}
	if got := report("npm config get fund"); !strings.HasPrefix(got, "nothing") {
		t.Errorf("a passing run reports:\n%s", got)
	}
}
