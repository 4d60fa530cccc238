package cordonc

import (
	"cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
)

// CheckWritable refuses a policy that holds the value of one of the caller's variables, which
// may be a secret. Call it before writing the policy out. No setting or comment turns it off.
func (l *Loaded) CheckWritable() error {
	var problems diag.List
	for _, copied := range l.loader.EnvCopies() {
		if copied.Holds {
			problems.Add(envInOutput(copied))
		}
	}
	return problems.Err()
}

// checkBuildable refuses a policy that [Build] must not emit, or not once for each program.
func (l *Loaded) checkBuildable(options BuildOptions) error {
	if options.AnyProgram && len(options.Command) == 0 {
		if err := l.checkBuildsForPrograms(); err != nil {
			return err
		}
	}
	return l.CheckWritable()
}

func envInOutput(copied lang.EnvCopy) diag.Diagnostic {
	name := cmp.Or(copied.Name, "NAME")
	problem := diag.Errorf(copied.Read, "the value of the caller's variable %s would be written into the output", name).
		WithHint(`to give it to the command, write pass_env = [%q]; if it is no secret, declare a variable and set it with --var`, name)
	if copied.Entry.File != copied.Read.File || copied.Entry.Start.Line != copied.Read.Start.Line {
		problem = problem.WithRelated(copied.Entry, "it goes into this entry")
	}
	problem.Code, problem.Detail = lint.EnvInOutput, "it may be a secret, and emitted files are shared and committed"
	return problem
}

// envCopies returns, as lint takes them, the variables of the caller's that may become part of the policy.
func (l *Loaded) envCopies() (names []diag.Name) {
	for _, copied := range l.loader.EnvCopies() {
		names = append(names, diag.Name{Text: copied.Name, At: copied.Read})
	}
	return names
}

// masked returns the change without the secrets of a policy.
func (c Change) masked(mask *diag.Mask) Change {
	c.Message, c.Capability, c.Witness.Subject.Text = mask.Apply(c.Message), mask.Apply(c.Capability), mask.Apply(c.Witness.Subject.Text)
	return c
}
