package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/golden"
	"github.com/cordonc/cordonc/internal/base/escape"
)

func goldenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "golden [PATH...]",
		Short: "Compare what policies compile to with the files kept beside them",
		Long: `Golden compares each policy with the files in golden/ beside it: NAME.policy has all
that run would enforce, and NAME.TARGET a readable form of an emitted file.
It prints a unified diff, and says of each difference whether it is wider.

A directory is searched as by lint. The default is the current one.`,
		Example: `  cordonc golden
  cordonc golden --update services/api`,
	}
	update := cmd.Flags().Bool("update", false, "rewrite the goldens, and remove orphans")
	var config string
	addConfigFlag(cmd, &config)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const many = 1000 // The policies have not been counted yet.
		defer runtime.KeepAlive(ballast(many))
		result := golden.Compare(cmd.Context(), args, config)
		if len(result.Files)+len(result.Problems)+len(result.Failures) == 0 {
			return errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl; name the files")
		}
		report(result.Problems)
		stale, outdated := false, false
		for _, file := range result.Files {
			if file.Status == golden.Current {
				continue
			}
			var err error
			if *update {
				if err = file.Update(); err == nil {
					fmt.Fprintf(os.Stderr, "%s %s\n", updateVerbs[file.Status], escape.Printable(file.Path))
				}
			} else if file.Status == golden.Outdated {
				outdated = true
			} else {
				stale, err = true, printResult(file.Diff())
				fmt.Fprintf(os.Stderr, "%s is %s: %s\n", escape.Printable(file.Path), file.Status, widerWords[file.Wider])
			}
			if err != nil {
				result.Failures = append(result.Failures, err)
			}
		}
		for _, change := range result.Changes {
			const shown = 3
			who := strings.Join(change.Policies[:min(shown, len(change.Policies))], ", ")
			if more := len(change.Policies) - shown; more > 0 {
				who += fmt.Sprintf(" and %d more", more)
			}
			fmt.Fprintf(os.Stderr, "%-8s  %s: %s\n", change.Direction, escape.Printable(who), escape.Printable(change.String()))
		}
		if outdated {
			fmt.Fprintln(os.Stderr, "some goldens have an older format, and cannot be compared; in a commit that changes no policy, run: cordonc golden --update")
		} else if stale {
			fmt.Fprintln(os.Stderr, "if that is intended, run: cordonc golden --update")
		}
		switch {
		case len(result.Failures) > 0:
			for _, failure := range result.Failures {
				reportFailure(failure)
			}
			return failed
		case stale || outdated || result.Problems.Reaches(diag.Error):
			return answerIsNo
		}
		return nil
	}
	return cmd
}

var updateVerbs = [...]string{golden.Changed: "updated", golden.Missing: "created", golden.Orphaned: "removed", golden.Outdated: "migrated"}

var widerWords = map[bool]string{true: "wider", false: "not wider"}
