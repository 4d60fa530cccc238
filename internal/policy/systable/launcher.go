package systable

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// Launcher is a program that installs the filter and then runs under it until the command starts.
type Launcher struct {
	name, needs string
	level       diag.Level
}

// The launchers, each with the calls that it cannot do without.
var (
	// ExecLauncher installs the filter as its last step.
	ExecLauncher = Launcher{"cordonc", "execve", diag.Error}
	// BwrapLauncher leaves a process under the filter, to wait for the command and report its status.
	BwrapLauncher = Launcher{"bwrap", "execve exit_group wait4 write", diag.Error}
	// SystemdLauncher allows write whatever a unit says, to tell the manager that the command has started.
	SystemdLauncher = Launcher{"systemd", "execve write", diag.Error}
	// RuncLauncher runs Go code under the filter. These are the needs of 1.1.5; crun has fewer.
	RuncLauncher = Launcher{"runc", "close epoll_ctl execve fstatfs futex getdents64 getpid openat rt_sigreturn sched_yield write", diag.Warning}
)

// Check reports each entry that blocks calls which the launcher needs.
// Allowing them quietly would make the filter weaker than the policy.
func (l Launcher) Check(table Table) (problems diag.List) {
	var places []diag.Range
	blocked := map[diag.Range][]string{}
	for name := range strings.FieldsSeq(l.needs) {
		if decision := table.Decide(name); decision.Action.Blocks() {
			at := append(decision.By, diag.Range{})[0]
			if !slices.Contains(places, at) {
				places = append(places, at)
			}
			blocked[at] = append(blocked[at], name)
		}
	}
	for _, at := range places {
		problem := diag.Errorf(at, "%s cannot run a command under a filter that blocks %s", l.name, strings.Join(blocked[at], ", ")).
			WithHint(`let these calls through: "%s"`, strings.Join(blocked[at], `", "`))
		problem.Level = l.level
		problems.Add(problem)
	}
	return problems
}
