package main

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [POLICY...] -- CMD...",
		Short: "Run a command in a sandbox",
		Long: `Run lints the policy and runs the command under it. Nothing runs if lint finds
an error, or this machine has a gap that is not accepted.

The exit status is the command's, or 128 plus the signal that ended it, or:

  124   wall_time ended the command
  125   cordonc failed, or refused the policy
  126   the command cannot be executed, or the policy hides it
  127   the command does not exist`,
		Example: `  cordonc run policy.hcl -- make test
  cordonc run --rw . --env CI=true -- npm test
  cordonc run policy.hcl --backend oci -- sh`,
		Annotations: map[string]string{passesStatus: "true"},
	}
	var backend run.Backend
	addBackendFlag(cmd, &backend)
	var gaps []string
	addRunGapFlag(cmd, &gaps)
	wrapped := cmd.Flags().Bool(wrap.Flag, false, "take the policy from $"+wrap.Variable+", as the files of build --wrap do")
	reporting := addReportFlags(cmd)
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, command := splitCommand(cmd, args)
		if len(command) == 0 {
			return errors.New("name the command after --, as in: cordonc run policy.hcl -- make test")
		}
		source, err := flags.source(files)
		if err == nil {
			source, err = source.Accepting(gapname.Run, gaps)
		}
		if err == nil && *wrapped {
			source, err = source.Wrapped()
		}
		if err != nil {
			return err
		}
		pending, err := cordonc.Begin(cmd.Context(), source, command)
		if err != nil {
			return err
		}
		sandboxed := inForeground(pending.Resolved, command)
		sandboxed.Approve = sync.OnceValue(func() error {
			_, warnings, err := pending.Wait()
			report(warnings)
			return err
		})
		if sandboxed.Backend = backend; *wrapped {
			sandboxed.Backend, sandboxed.AsService = cmp.Or(backend, run.Landlock), true
		}
		keepAnswers(sandboxed, files)
		finishReport := reporting.attach(sandboxed, pending, command)
		result := sandboxed.Run()
		// What lint says comes first, even if the runner gave up before it asked.
		if err := sandboxed.Approve(); err != nil {
			return err
		}
		report(run.Explain(result))
		if err := finishReport(result); err != nil {
			return err
		}
		if len(source.Files) == 0 && mayLackAccess(result) {
			report(unnamedPolicy(command))
		}
		if *wrapped {
			endLikeCommand(result)
		}
		return exitStatus(run.Status(result))
	}
	return cmd
}

// mayLackAccess reports whether the command failed in a way that a grant could mend, as a signal is not.
func mayLackAccess(result error) bool {
	exit, ran := errors.AsType[*run.ExitError](result)
	return ran && exit.Signal == 0 || run.Status(result) == run.StatusCannotExec
}

// unnamedPolicy points out a policy in the current directory. run never looks for one, because a checkout would then choose its own sandbox.
func unnamedPolicy(command []string) diag.List {
	entries, _ := os.ReadDir(".") // A directory that cannot be listed has no policy to point out.
	for _, entry := range entries {
		if name := entry.Name(); policyfile.IsPolicyName(name) && !entry.IsDir() {
			warning := diag.Warningf(diag.Range{}, "%s was not named on the command line, so the command ran without it", name)
			return diag.List{warning.WithHint("name it before --, as in: cordonc run %s -- %s ...", name, command[0])}
		}
	}
	return nil
}

// inForeground returns a command for which this process stands in.
func inForeground(r *policy.Resolved, command []string) *run.Cmd {
	// The terminal is now the command's.
	progress.ShowOn(nil)
	cmd := run.Command(r, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ForwardSignals = os.Stdin, os.Stdout, os.Stderr, true
	cmd.Warn = func(d diag.Diagnostic) { report(diag.List{d}) }
	return cmd
}
