package main

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

var programsFlags = flag.String("programs-flags", "", "more flags of run for TestSuiteOfPrograms, such as a backend")

// programJob is a small job for a common program, whose output is the same each time.
type programJob struct {
	program, script string
	quick           bool
}

func readProgramJobs(t *testing.T) (jobs []programJob) {
	text, err := os.ReadFile("testdata/programs.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if program, script, found := strings.Cut(line, ": "); found && !strings.HasPrefix(line, "#") {
			program, quick := strings.CutPrefix(program, "*")
			jobs = append(jobs, programJob{program, script, quick})
		}
	}
	return jobs
}

// comparePrograms wants each job to succeed outside, and to print the same under the baseline alone.
func comparePrograms(t *testing.T, flags string, chosen func(programJob) bool) {
	p := newProject(t, testenv.Caller())
	p.env = []string{"PATH=/usr/bin:/bin:/usr/sbin", "HOME=" + p.path("empty"), "LANG=C.UTF-8", "TERM=xterm", "USER=someone", "LC_TIME=C"}
	p.write("empty/", "")
	for _, job := range readProgramJobs(t) {
		if !chosen(job) {
			continue
		}
		t.Run(job.program, func(t *testing.T) {
			p := p
			if p.T = t; p.shell("command -v "+job.program).Run() != nil {
				testenv.Unavailable(t, "%s is not installed", job.program)
			}
			run := func(cmd *exec.Cmd) (string, error) {
				p.must(os.RemoveAll(cmd.Dir))
				p.files("words", "pear\napple\nfig\napple\n", "a.c", "int main(void) { return 0; }\n")
				output, err := cmd.CombinedOutput()
				return string(output), err
			}
			want, err := run(p.shell(job.script))
			if err != nil {
				t.Fatalf("outside: %v\n%s", err, want)
			}
			if got, err := run(p.sandboxed("--rw . "+flags, job.script)); err != nil || got != want {
				t.Errorf("%sinside: %v\n%.600s\noutside:\n%.600s", job.script, err, got, want)
			}
		})
	}
}

func TestProgramsWorkAsOutside(t *testing.T) {
	t.Parallel()
	comparePrograms(t, "", func(job programJob) bool { return job.quick })
}

func TestSuiteOfPrograms(t *testing.T) {
	testenv.SkipUnlessSuites(t)
	comparePrograms(t, *programsFlags, func(programJob) bool { return true })
}
