//go:build linux || darwin

package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/shebang"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// programLookup finds the command's program on the host, to explain why it cannot be run.
type programLookup struct {
	policy *policy.Resolved
	name   string
	spec   *inner.Spec
}

// candidates returns the host's executable files that the command's name can mean in a directory, in order.
func (l programLookup) candidates(dir string) (programs []string) {
	for _, candidate := range inner.Candidates(l.name, l.spec.Env) {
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
func (l programLookup) visible(path string) bool {
	decision := l.policy.Decide(policy.Read(path))
	return decision.Verdict == policy.Allow && !decision.Private
}

// warnIfHidden warns if the sandbox will run another program than the caller's shell would.
func (l programLookup) warnIfHidden(warn func(diag.Diagnostic)) {
	programs := l.candidates(l.spec.Dir)
	chosen := slices.IndexFunc(programs, l.visible)
	if chosen <= 0 || paths.Real(programs[0]) == paths.Real(programs[chosen]) {
		return
	}
	warn(l.withRemedy(diag.Warningf(diag.Range{}, "running %s, because the policy hides %s", programs[chosen], programs[0]), programs[0]))
}

// execError explains why the stage found no program, if that is empty, or could not execute it.
func (l programLookup) execError(program string, errno syscall.Errno) *ExecError {
	name := l.name
	cannot := func(format string, args ...any) diag.Diagnostic {
		return diag.Errorf(diag.Range{}, "cannot run %q: "+format, append([]any{name}, args...)...)
	}
	// Without working_dir, the command starts in "/" if the caller's directory is hidden.
	dir := l.policy.Host.Cwd
	if l.policy.Policy.WorkingDir.Text != "" {
		dir = l.spec.Dir
	}
	if programs := l.candidates(dir); len(programs) > 0 && !slices.ContainsFunc(programs, l.visible) {
		return &ExecError{StatusCannotExec, l.withRemedy(cannot("the policy hides %s", paths.Real(programs[0])), programs[0])}
	}
	if program == "" {
		return &ExecError{StatusNotFound, cannot("command not found")}
	}
	interpreter := shebang.Interpreter(l.policy.Follow(absolute(program, l.spec.Dir)).Source)
	for _, file := range []string{absolute(program, l.spec.Dir), interpreter} {
		if errno == syscall.EACCES && file != "" && l.policy.Supervised().Follow(file).Asks() {
			return &ExecError{StatusCannotExec, l.withRemedy(cannot("only a grant lets a program run, and %s has only the ask block", file), file)}
		}
	}
	refusedByLandlock := l.spec.OnHost && errno == syscall.EACCES && interpreter != "" && !l.visible(interpreter)
	if l.spec.OnHost && errno == syscall.EACCES && !refusedByLandlock && slices.ContainsFunc(l.candidates(dir), l.visible) {
		return &ExecError{StatusCannotExec, cannot("%v", errno).
			WithHint("in a container, AppArmor or SELinux may keep cordonc from reading the command, as under root's Podman; try a rootless engine")}
	}
	if errno != syscall.ENOENT && !refusedByLandlock {
		return &ExecError{StatusCannotExec, cannot("%v", errno)}
	}

	// The file exists, so what is missing is the program that loads it.
	if interpreter == "" {
		return &ExecError{StatusCannotExec, cannot("its dynamic loader is not in the sandbox").WithHint("grant the system's libraries, as the baseline does")}
	}
	if _, err := os.Stat(interpreter); err != nil || l.visible(interpreter) {
		return &ExecError{StatusCannotExec, cannot("its interpreter %q is missing, or cannot be loaded", interpreter)}
	}
	return &ExecError{StatusCannotExec, l.withRemedy(cannot("the policy hides its interpreter %s", interpreter), interpreter)}
}

// withRemedy points at the line that hides a program, or gives the grant that it lacks.
func (l programLookup) withRemedy(d diag.Diagnostic, program string) diag.Diagnostic {
	var grants []string
	for _, file := range []string{program, paths.Real(program)} {
		file = filepath.Join(paths.Real(filepath.Dir(file)), filepath.Base(file))
		switch view := l.policy.Look(file); {
		case view.Rule != nil && view.Access == policy.NoAccess:
			d.At = view.Rule.Entry.At
			return d.WithHint("%s", remedy.Advisor{Policy: l.policy, Quote: strconv.Quote}.File(policy.Reading, file).Hint)
		case view.Source != "":
		case remedy.IsBroad(filepath.Dir(file), paths.Real(l.policy.Host.Home)):
			grants = append(grants, file)
		default:
			grants = append(grants, filepath.Dir(file))
		}
	}
	if len(grants) == 0 {
		grants = []string{program} // a link on the way is hidden
	}
	return d.WithHint("add %s", remedy.Lines{remedy.Granting(policy.ReadOnly, strconv.Quote, slices.Compact(grants)...)}.OrFlags(l.policy.Form))
}
