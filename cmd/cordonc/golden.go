package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/golden"
	"github.com/cordonc/cordonc/internal/base/escape"
)

func goldenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "golden [PATH...]",
		Short: "Compare what policies compile to with the files kept beside them",
		Long: `Golden builds each policy for every target on the reference host, and compares
the output, or the report of its gaps, with golden/NAME.TARGET beside the policy.
It prints a unified diff, and names each golden that is missing or orphaned.

A directory is searched as by lint. The default is the current one.`,
		Example: `  cordonc golden
  cordonc golden --update services/api`,
	}
	update := cmd.Flags().Bool("update", false, "rewrite the goldens, and remove orphans")
	var config string
	addConfigFlag(cmd, &config)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result := golden.Compare(cmd.Context(), args, config)
		if len(result.Files)+len(result.Problems)+len(result.Failures) == 0 {
			return errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl; name the files")
		}
		report(result.Problems)
		stale := false
		for _, file := range result.Files {
			if file.Status == golden.Current {
				continue
			}
			var err error
			if *update {
				if err = file.Update(); err == nil {
					fmt.Fprintf(os.Stderr, "%s %s\n", updateVerbs[file.Status], escape.Printable(file.Path))
				}
			} else {
				stale, err = true, printResult(file.Diff())
				fmt.Fprintf(os.Stderr, "%s is %s\n", escape.Printable(file.Path), file.Status)
			}
			if err != nil {
				result.Failures = append(result.Failures, err)
			}
		}
		if stale {
			fmt.Fprintln(os.Stderr, "if that is intended, run: cordonc golden --update")
		}
		switch {
		case len(result.Failures) > 0:
			for _, failure := range result.Failures {
				reportFailure(failure)
			}
			return failed
		case stale || result.Problems.Reaches(diag.Error):
			return answerIsNo
		}
		return nil
	}
	return cmd
}

var updateVerbs = [...]string{golden.Changed: "updated", golden.Missing: "created", golden.Orphaned: "removed"}
