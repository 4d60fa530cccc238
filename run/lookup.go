//go:build linux || darwin

package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// hostPrograms returns the host's executable files that the command's name can mean in a directory, in order.
func (s *session) hostPrograms(dir string) (programs []string) {
	for _, candidate := range inner.Candidates(s.Args[0], s.spec.Env) {
		candidate = absolute(candidate, dir)
		if _, err := exec.LookPath(candidate); err == nil {
			programs = append(programs, candidate)
		}
	}
	return programs
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// visible reports whether the command sees the host's file at path.
func (s *session) visible(path string) bool {
	decision := s.Policy.Decide(policy.Read(path))
	return decision.Verdict == policy.Allow && !decision.Private
}

// warnOfHiddenProgram warns if the sandbox will run another program than the caller's shell would.
func (s *session) warnOfHiddenProgram() {
	programs := s.hostPrograms(s.spec.Dir)
	chosen := slices.IndexFunc(programs, s.visible)
	if chosen <= 0 || realPath(programs[0]) == realPath(programs[chosen]) {
		return
	}
	s.warn(s.withRemedy(diag.Warningf(diag.Range{}, "running %s, because the policy hides %s", programs[chosen], programs[0]), programs[0]))
}

// execError explains why the stage found no program, if that is empty, or could not execute it.
func (s *session) execError(program string, errno syscall.Errno) *ExecError {
	name := s.Args[0]
	cannot := func(format string, args ...any) diag.Diagnostic {
		return diag.Errorf(diag.Range{}, "cannot run %q: "+format, append([]any{name}, args...)...)
	}
	// Without working_dir, the command starts in "/" if the caller's directory is hidden.
	dir := s.Policy.Host.Cwd
	if s.Policy.Policy.WorkingDir.Text != "" {
		dir = s.spec.Dir
	}
	if programs := s.hostPrograms(dir); len(programs) > 0 && !slices.ContainsFunc(programs, s.visible) {
		return &ExecError{StatusCannotExec, s.withRemedy(cannot("the policy hides %s", realPath(programs[0])), programs[0])}
	}
	if program == "" {
		return &ExecError{StatusNotFound, cannot("command not found")}
	}
	if errno != syscall.ENOENT {
		return &ExecError{StatusCannotExec, cannot("%v", errno)}
	}

	// The file exists, so what is missing is the program that loads it.
	interpreter := host.Interpreter(s.Policy.Follow(absolute(program, s.spec.Dir)).Source)
	if interpreter == "" {
		return &ExecError{StatusCannotExec, cannot("its dynamic loader is not in the sandbox").WithHint("grant the system's libraries, as the baseline does")}
	}
	if _, err := os.Stat(interpreter); err != nil || s.visible(interpreter) {
		return &ExecError{StatusCannotExec, cannot("its interpreter %q is missing, or cannot be loaded", interpreter)}
	}
	return &ExecError{StatusCannotExec, s.withRemedy(cannot("the policy hides its interpreter %s", interpreter), interpreter)}
}

// withRemedy points at the line that hides a program, or gives the grant that it lacks.
func (s *session) withRemedy(d diag.Diagnostic, program string) diag.Diagnostic {
	var grants []string
	for _, file := range []string{program, realPath(program)} {
		file = filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file))
		switch view := s.Policy.Look(file); {
		case view.Rule != nil && view.Access == policy.NoAccess:
			d.At = view.Rule.Entry.At
			return d
		case view.Source != "":
		case paths.Within(s.Policy.Host.Home, filepath.Dir(file)):
			grants = append(grants, strconv.Quote(file)) // never the whole home
		default:
			grants = append(grants, strconv.Quote(filepath.Dir(file)))
		}
	}
	if len(grants) == 0 {
		grants = []string{strconv.Quote(program)} // a link on the way is hidden
	}
	return d.WithHint("add read_only = [%s]", strings.Join(slices.Compact(grants), ", "))
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
