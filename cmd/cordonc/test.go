package main

import (
	"errors"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/cli/render"
	"github.com/cordonc/cordonc/internal/policyfile"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...] [--live]",
		Short: "Check the expect blocks of policies, and test lint rules",
		Long: `Test checks each policy's expect blocks, for every platform and program that it
has a block for. A directory is searched as lint searches it.

  expect "secrets stay out" {
    cannot_read = ["~/.ssh/id_ed25519"]
    can_write   = ["./build/out"]
  }

With --live it also tries them in the real sandbox. It changes no file and
contacts nothing, and says which it had to leave out for that reason.

It also runs the *_test.rego files in the directories of your own lint rules.`,
		Example: `  cordonc test
  cordonc test policy.hcl --live`,
	}
	var options cordonc.TestOptions
	if runtime.GOOS != "windows" {
		cmd.Flags().BoolVar(&options.Live, "live", false, "also try them in the real sandbox")
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport)
	var ruleDirs []string
	cmd.Flags().StringArrayVar(&ruleDirs, "rules", nil, "also run the tests of the rules in `DIR`")
	_ = cmd.MarkFlagDirname("rules")
	var pairs []string
	addVarFlag(cmd, &pairs)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		vars, err := parseVars(pairs)
		if err != nil {
			return err
		}
		files, failures := policyfile.Find(args)
		if len(failures) > 0 {
			return errors.Join(failures...)
		}
		defer runtime.KeepAlive(batchHeap(len(files)))
		options.OnlyFailureHints = format != jsonReport
		result, err := cordonc.Test(cmd.Context(), cordonc.Source{Files: files, Vars: vars, RuleDirs: ruleDirs}, options)
		if err != nil {
			return err
		} else if len(files)+len(result.RuleTests)+len(result.Problems) == 0 {
			return errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl, and no tests of rules; name the files to test")
		}
		text := []byte(render.TestText(result, styleOf(os.Stdout)))
		if format == jsonReport {
			text, err = render.TestJSON(result)
		}
		return answer(text, err, result.Failures().Reaches(diag.Error))
	}
	return cmd
}
