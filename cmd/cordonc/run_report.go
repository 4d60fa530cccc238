package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/cli/learn"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// reportFlags ask run to end with what was refused.
type reportFlags struct {
	format reportFormat
	file   string
}

func addReportFlags(cmd *cobra.Command) *reportFlags {
	var f reportFlags
	addChoice(cmd, &f.format, "report", "end with what was refused and the lines that would allow it, in the form that follows =", textReport, jsonReport)
	cmd.Flags().Lookup("report").NoOptDefVal = string(textReport)
	cmd.Flags().StringVar(&f.file, "report-file", "", "write the report to `FILE` rather than stderr; - is stdout")
	return &f
}

// attach has the command observed, if a report is wanted. It returns what to call with the run's result.
func (f *reportFlags) attach(cmd *run.Cmd, pending *cordonc.Pending, command []string) (finish func(result error) error) {
	if *f == (reportFlags{}) {
		return func(error) error { return nil }
	}
	refused := learn.NewReport(cmd.Policy)
	cmd.Observe = refused.Observe
	return func(result error) (err error) {
		if _, ran := errors.AsType[*run.ExitError](result); result != nil && !ran {
			return nil
		}
		summary := refused.Summary(pending.Advisor(), command, result != nil)
		text := []byte(summary.Text())
		if f.format == jsonReport {
			text, err = jsonfmt.Indented(summary)
		}
		if err == nil && f.file == stdoutName {
			return printResult(text)
		} else if err == nil && f.file != "" {
			return writeReport(cmd.Policy, f.file, text)
		} else if err == nil {
			_, err = os.Stderr.Write(text)
		}
		return err
	}
}

func writeReport(r *policy.Resolved, name string, text []byte) error {
	absolute := name
	if !filepath.IsAbs(name) {
		absolute = r.Host.Cwd + "/" + name
	}
	if err := r.CheckOutput(absolute); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return atomicfile.Write(name, text, 0o644)
}
