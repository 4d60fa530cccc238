package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/cli/annotate"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
)

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Find mistakes in policies",
		Long: `Lint checks each policy on its own, for every platform and program that it has
a block for. A directory is searched for policy.hcl, cordon.hcl and
*.cordon.hcl. The default is the current one.

To silence one finding, write above its line:

  # cordonc:ignore RULE reason`,
		Example: `  cordonc lint
  cordonc lint --fail-on warning --format github
  cordonc lint --explain writable-home`,
	}
	var source cordonc.Source
	format, threshold := textReport, diag.Error.String()
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport, sarifReport, githubReport)
	addChoice(cmd, &threshold, "fail-on", "the lowest level that fails", diag.Error.String(), diag.Warning.String(), diag.Note.String())
	addConfigFlag(cmd, &source.Config)
	flags := cmd.Flags()
	flags.StringArrayVar(&source.RuleDirs, "rules", nil, "also run the Rego rules in `DIR`")
	fix := flags.Bool("fix", false, "remove the entries that safely can be")
	list := flags.Bool("list", false, "list the rules")
	explain := flags.String("explain", "", "describe a `RULE`")
	schema := flags.Bool("schema", false, "print the JSON Schema of the rules' input")
	markExclusive(cmd, "fix", "list", "explain", "schema")
	_ = cmd.MarkFlagDirname("rules")
	_ = cmd.RegisterFlagCompletionFunc("explain", completeRules)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case *schema:
			return printResult(lint.InputSchema)
		case format != textReport && (*list || flags.Changed("explain")):
			return fmt.Errorf("--format %s is for findings; --list and --explain print only text", format)
		case *list:
			return listRules(source)
		case flags.Changed("explain"):
			return explainRule(source, *explain)
		}
		var result cordonc.Report
		var unlisted []error
		if source.Files, unlisted = policyfile.Find(args); len(source.Files)+len(unlisted) == 0 {
			unlisted = append(unlisted, &policyfile.FileError{
				Name: filepath.Join(append(args, ".")[0], "policy.hcl"),
				Err:  errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl; name the files to lint"),
			})
		}
		defer runtime.KeepAlive(batchHeap(len(source.Files)))
		if *fix {
			var fixed diag.List
			result, fixed = cordonc.FixFiles(cmd.Context(), source)
			for _, finding := range fixed {
				fmt.Fprintf(os.Stderr, "%s: fixed: %s [%s]\n", finding.At, escape.Printable(finding.Message), escape.Printable(finding.Code))
			}
		} else {
			result = cordonc.CheckFiles(cmd.Context(), source)
		}
		result.Failures = append(unlisted, result.Failures...)
		level, _ := diag.ParseLevel(threshold)
		return conclude(result, format, level)
	}
	return cmd
}

// conclude prints a report, and returns the status that it calls for.
func conclude(result cordonc.Report, format reportFormat, threshold diag.Level) error {
	for _, failure := range result.Failures {
		reportFailure(failure)
	}
	var text []byte
	switch format {
	case textReport:
		text = []byte(result.Findings.Text(styleOf(os.Stdout)))
	case jsonReport:
		text = result.All().JSON()
	case sarifReport:
		text = annotate.SARIF(result.InFiles(), annotate.Tool{Version: version(), Summaries: result.Summaries, Failed: len(result.Failures) > 0})
	case githubReport:
		text = annotate.GitHub(result.InFiles())
	}
	switch err := printResult(text); {
	case err != nil:
		return err
	case len(result.Failures) > 0:
		return failed
	case result.Findings.Reaches(threshold):
		return answerIsNo
	}
	return nil
}
