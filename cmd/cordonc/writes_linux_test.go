package main

import (
	"os"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// writers are the commands that write files, in the project that writingBench makes.
var writers = []string{
	"build policy.hcl --target bwrap -o kept", "lint --fix", "fmt", "golden --update", "init empty", "learn -o learnt.hcl -- true", `vendor bot.js --allow-repo "file://$LIBRARY"`,
}

// listing prints all that the project and the temporary directory hold.
const listing = `find . "$TMPDIR" | sort; find . -type f | sort | xargs cat`

func writingBench(t *testing.T) bench {
	testenv.Tool(t, "git")
	testenv.Tool(t, "bwrap")
	b := newBench(t, testenv.Caller())
	b.write("project/policy.hcl", `read_only=["/usr/share", "/usr/share/doc"]`+"\n")
	b.write("project/kept", "old text\n")
	b.write("project/golden/policy.bwrap", "old text\n")
	b.write("project/empty/", "")
	b.write("project/cordonc_modules/", "")
	b.write("project/bot.js", `require("git+file://`+b.path("library.git")+`/lib.js")`)
	b.write("library.git/lib.js", "exports.one = 1\n")
	b.write("disk/", "")
	b.write("tmp/", "")
	b.shell("cd library.git; git init -q; git add .; git -c user.name=test -c user.email=test@example.org commit -qm lib")
	return b
}

func (b bench) shell(script string, wrapper ...string) string {
	b.Helper()
	args := append(wrapper, "sh", "-ec", `export PATH="$PWD:$PATH" TMPDIR="$PWD/tmp" LIBRARY="$PWD/library.git"; exec 2>&1; `+script)
	return b.output(b.command(args[0], args[1:]...))
}

func TestFullDiskLosesNothing(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can mount a small disk")
	}
	b := writingBench(t)
	for _, command := range writers {
		// The mount goes with its namespace. The last step is the control.
		steps := strings.Split(b.shell(`mount -t tmpfs -o size=256k tmpfs disk; cp -r project disk; cd disk/project
			cat /dev/zero >../filler 2>/dev/null || true
			`+listing+`; echo ==; ! cordonc `+command+` || echo succeeded; echo ==; `+listing+`; echo ==
			rm ../filler; cordonc `+command, testenv.Tool(t, "unshare"), "--mount"), "==\n")
		if !strings.Contains(steps[1], "no space left") || strings.Contains(steps[1], "succeeded") || steps[0] != steps[2] {
			t.Errorf("%s said:\n%s\nbefore:\n%s\nafter:\n%s", command, steps[1], steps[0], steps[2])
		}
	}
}

// TestInterruptLeavesNothing has strace deliver the signal while a temporary file exists.
func TestInterruptLeavesNothing(t *testing.T) {
	testenv.Tool(t, "strace")
	b := writingBench(t)
	for _, command := range writers {
		call := "fsync"
		if strings.HasPrefix(command, "vendor") {
			call = "waitid"
		}
		got := b.shell(`rm -rf disk; cp -r project disk; cd disk
			strace -f -b execve -o /dev/null -e trace=` + call + ` -e inject=` + call + `:signal=TERM cordonc ` + command + ` >/dev/null 2>&1 || echo "status $?"
			find . "$TMPDIR" -name '*cordonc-*' ! -path "$TMPDIR" -o -type f -empty`)
		if strings.TrimPrefix(got, "Terminated\n") != "status 143\n" {
			t.Errorf("%s: %q", command, got)
		}
	}
}
