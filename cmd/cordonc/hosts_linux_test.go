package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

var hostRow = flag.String("host", "", "the first cell of this machine's row in the table of hosts, which make test-vm gives")

// use is something that people do with cordonc, and a column of the table of hosts.
type use struct {
	// flags may prepare the project too.
	flags func(p project) string
	// script checks what is allowed and what is not, and prints want. $MINE is the caller's home directory.
	script, want string
}

var uses = []use{
	{
		flags: func(p project) string {
			p.files("../registry/package", "fetched")
			port := p.registry()
			return fmt.Sprintf("--ro . --allow-host registry.localhost:%d --allow-host 127.0.0.1:%[1]d --env URL=http://registry.localhost:%[1]d/package", port)
		},
		script: `touch new || cat $MINE/.ssh/id || curl -sS --noproxy '' $URL`, want: "fetched",
	},
	{
		flags: func(p project) string {
			p.files("../registry/package", "fetched", ".gitignore", ".env\nbuilt\n", ".env", "dummy secret", "requirements.txt", "")
			p.repository()
			p.outside("../cordonc init")
			port := p.registry()
			return fmt.Sprintf("policy.hcl --allow-host registry.localhost:%d --allow-host 127.0.0.1:%[1]d --env URL=http://registry.localhost:%[1]d/package", port)
		},
		script: commit + `; install /bin/echo built; ./built ran
			cat .env || cat $MINE/.ssh/id || touch .git/hooks/pre-commit || touch policy.hcl || curl -sS --noproxy '' $URL`,
		want: "Ada.*ran.*fetched",
	},
	{
		flags: func(p project) string {
			p.files("../home/note", "noted")
			socket, err := net.Listen("unix", p.path("home/socket"))
			p.must(err)
			p.Cleanup(func() { _ = socket.Close() })
			return "--ro ~ --ro . --use secrets"
		},
		script: "cat $MINE/.ssh/id || curl -m 1 --unix-socket $MINE/socket http://localhost || echo curl $?; cat $MINE/note", want: "curl 7.*noted",
	},
	{
		flags: func(p project) string {
			p.files("../registry/package", "fetched")
			return fmt.Sprint("--ro . --allow-network --env URL=http://127.0.0.1:", p.registry(), "/package")
		},
		script: "curl -sS $URL", want: "fetched",
	},
	{
		flags: func(p project) string {
			p.files("../home/notes/a", "noted", "policy.hcl", `read_only = ["."]
				ask {
				  within = ["~/notes"]
				  path {
				    match = ".*/a"
				    read  = "allow"
				  }
				}`)
			return "policy.hcl --report"
		},
		script: "cat $MINE/.ssh/id || cat $MINE/notes/a", want: `noted.*refused.*~/.ssh/id`,
	},
	{
		flags: func(p project) string {
			p.files("policy.hcl", "read_only = [\".\"]\nlimits {\n  memory = \"32MiB\"\n}\n")
			return "policy.hcl"
		},
		script: "dd if=/dev/zero of=/dev/null bs=1M count=1; dd if=/dev/zero of=/dev/null bs=128M count=1 || echo stopped", want: "records out.*(stopped|memory limit)",
	},
	{
		flags:  func(project) string { return "--ro . --backend oci" },
		script: "touch new || cat $MINE/.ssh/id || echo ran", want: "ran",
	},
}

var gapName = regexp.MustCompile(`(?m)error: .* \[([a-z-]+)\]$`)

// outcome is "yes" for a use that works. One that is refused must come with a remedy, and gives the gaps
// that have to be accepted, or "no".
func (u use) outcome(p project) string {
	flags := u.flags(p) + " --env MINE=" + p.path("home")
	try := func(flags string) (output string, refused bool) {
		cmd := p.sandboxed(flags, u.script)
		cmd.Env = slices.Concat(cmd.Env, testenv.LoginSession())
		text, _ := cmd.CombinedOutput()
		return string(text), cmd.ProcessState.ExitCode() == 125
	}
	output, refused := try(flags)
	if !refused {
		if !regexp.MustCompile("(?s)"+u.want).MatchString(output) || strings.Contains(output, "dummy secret") {
			p.Errorf("under %s, want %q and got:\n%s", flags, u.want, output)
		}
		return "yes"
	}
	p.Logf("%s:\n%s", flags, output)
	p.want(output, "hint: ")
	var gaps []string
	for _, match := range gapName.FindAllStringSubmatch(output, -1) {
		gaps = append(gaps, match[1])
	}
	if len(gaps) == 0 {
		return "no"
	}
	gaps = slices.Compact(slices.Sorted(slices.Values(gaps)))
	if output, refused := try(flags + " --accept-gap " + strings.Join(gaps, " --accept-gap ")); refused {
		p.Errorf("with its gaps accepted, it is still refused:\n%s", output)
	}
	return "`" + strings.Join(gaps, "`, `") + "`"
}

func TestCommonUsesWorkOrAreRefusedWithARemedy(t *testing.T) {
	p := callersProject(t, "git", "curl")
	row := "| " + *hostRow + " |"
	for _, u := range uses {
		fresh := newProject(t, p.user)
		// An emulator translates each copy of a program anew.
		p.must(errors.Join(os.Remove(fresh.path("cordonc")), os.Link(p.path("cordonc"), fresh.path("cordonc"))))
		row += " " + u.outcome(fresh) + " |"
	}
	page, err := os.ReadFile("../../docs/running.md")
	if p.must(err); *hostRow != "" && !strings.Contains(string(page), "\n"+row+"\n") {
		t.Errorf("docs/running.md lacks the row:\n%s", row)
	}
}
