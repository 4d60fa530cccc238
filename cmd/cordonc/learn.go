package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/cli/learn"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [-o FILE] [FLAGS] -- CMD...",
		Short: "Run a trusted command, and write a policy under which it works",
		Long: `Learn runs the command with all your access to files and the network, so use it
only on a command that you trust. It then writes a short policy for what the
command did. Read it before you rely on it, above all the lines marked REVIEW.

What the policy flags say goes into the policy. --env, --unset-env and
--no-network also apply to this run.

Without -o the policy goes to stdout, and the command's own output to stderr.
The exit status is as for run.`,
		Example: `  cordonc learn -o policy.hcl -- make test
  cordonc learn --env CI=true --use secrets -- npm test`,
		Annotations: map[string]string{passesStatus: "true"},
	}
	output := addOutputFlag(cmd)
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, command := splitCommand(cmd, args)
		if len(command) == 0 || len(files) > 0 {
			return errors.New("name the command after --, as in: cordonc learn -o policy.hcl -- make test")
		}
		if err := output.checkForPolicy("learn", learn.Header); err != nil {
			return err
		}
		checker, err := newDraftChecker(cmd.Context(), *output, command)
		if err != nil {
			return err
		}
		checker.config = flags.config
		given, err := checker.given(flags)
		if err != nil {
			return err
		}
		open, err := checker.resolve(cordonc.Source{Policies: []policy.Policy{given.Open()}})
		if err != nil {
			return err
		}
		trace := learn.NewTrace(open)
		traced := inForeground(open, command)
		if traced.Observe, traced.Trusted = trace.Observe, true; output.isStdout() {
			traced.Stdout = os.Stderr
		}
		result := traced.Run()
		report(run.Explain(result))
		if _, ran := errors.AsType[*run.ExitError](result); ran {
			report(diag.List{diag.Warningf(diag.Range{}, "the command failed, so the policy covers only what it did until then")})
		} else if result != nil {
			return exitStatus(run.Status(result))
		}

		trace.WithoutMounts, trace.Given = traced.UsedBackend() == run.Landlock, given
		text, err := trace.Policy(command, checker.file, checker)
		if err == nil {
			err = output.writePolicy(text)
		}
		if err != nil {
			return err
		}
		return exitStatus(run.Status(result))
	}
	return cmd
}

// given returns what the flags say. A mistake in them is an error now, and not after the command has run.
func (c draftChecker) given(flags *policyFlags) (learn.Given, error) {
	source, err := flags.source(nil)
	if err == nil {
		_, err = c.resolve(source)
	}
	given := learn.Given{Flags: source.Flags, Presets: flags.presets}
	loader := lang.NewLoader(lang.Options{Host: c.host, Vars: source.Vars})
	for _, name := range source.Presets {
		if err == nil {
			_, err = loader.Preset(name.Text, name.At)
		}
	}
	given.Variables = slices.DeleteFunc(loader.PresetVariables(), func(variable lang.PresetVariable) bool {
		return !slices.ContainsFunc(source.Vars, func(flag lang.Var) bool { return flag.Name == variable.Name })
	})
	return given, err
}
