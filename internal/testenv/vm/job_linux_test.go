package vm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

const checkout = "../../.."

const (
	// booted is the guest's line before its first step.
	booted = "booted"
	// endOfStep starts the line on which the guest gives a step's exit status.
	endOfStep = "end of step: "
)

// step is one program that a guest runs in one place, as testdata/bin/in-place names them.
type step struct {
	place string
	// pkg is the directory of a package, whose tests run with the flags.
	pkg   string
	flags []string
	// script is a file of this machine, which runs if there is no package.
	script string
}

func (s step) name() string { return s.place + "/" + filepath.Base(s.pkg+s.script) }

func (s step) command() string {
	if s.pkg == "" {
		return "sh " + quote("/opt/job/"+filepath.Base(s.script)+".script")
	}
	command := fmt.Sprintf("cd /opt/job/src/%s && /opt/job/%s.test -test.v -test.short", s.pkg, filepath.Base(s.pkg))
	for _, flag := range s.flags {
		command += " " + quote(flag)
	}
	return command
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// packJob returns a disk with all that the steps need. Guests of one processor share dir, and so the programs in it.
func packJob(t *testing.T, dir, arch string, steps []step) string {
	build := func(output, pkg string, verb ...string) {
		if _, err := os.Stat(output); err != nil {
			cmd := exec.Command("go", append(verb, "-o", output, "-ldflags=-s", "./"+pkg)...)
			cmd.Dir, cmd.Env = checkout, append(os.Environ(), "GOARCH="+arch, "CGO_ENABLED=0")
			execute(t, cmd)
		}
	}
	shell := exec.Command("sh", "-ec", `mkdir -p "$1/src"; cp -R testdata/. "$1"; cd "$2"
		git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C "$1/src"`, "sh", dir, checkout)
	execute(t, shell)
	// testdata/deploy.sh serves this name, and the guests have nothing that makes a certificate.
	execute(t, exec.Command("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=api",
		"-addext", "subjectAltName=DNS:api.example.org", "-keyout", dir+"/api.key", "-out", dir+"/api.crt"))
	build(dir+"/bin/cordonc", "cmd/cordonc", "build")
	if slices.ContainsFunc(steps, func(s step) bool { return slices.Contains(s.flags, "-engine=compose") }) {
		execute(t, exec.Command("cp", testenv.Prefix(t, "docker-compose")+"/bin/docker-compose", dir+"/bin"))
	}

	var script strings.Builder
	script.WriteString("echo; echo " + booted + "\n")
	for _, s := range steps {
		if s.pkg != "" {
			build(dir+"/"+filepath.Base(s.pkg)+".test", s.pkg, "test", "-c", "-vet=off")
		} else {
			execute(t, exec.Command("cp", s.script, dir+"/"+filepath.Base(s.script)+".script"))
		}
		// The pipe keeps the console from the step, which would take it for a user's terminal.
		fmt.Fprintf(&script, "{ in-place %s %s; printf '\\n%s%%d\\n' $?; } </dev/null 2>&1 | cat\n", quote(s.place), quote(s.command()), endOfStep)
	}
	// The last line must leave the serial port before the power goes.
	check(t, os.WriteFile(dir+"/steps.sh", []byte(script.String()+"sleep 5\n"), 0o644))
	execute(t, exec.Command("chmod", "-R", "a+rX", dir))
	disk := filepath.Join(t.TempDir(), "job.img")
	execute(t, exec.Command("/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", dir, disk, "1G"))
	return disk
}
