package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
)

func fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [PATH...] [--check]",
		Short: "Lay out policy files in the one standard way",
		Long: `Fmt rewrites the white space of HCL files, and prints the name of each that it
changes. A directory is searched for policy.hcl, cordon.hcl and *.cordon.hcl.
Files in other formats are left alone.`,
		Example: `  cordonc fmt
  cordonc fmt --check policies/ base.hcl`,
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and exit 1 if some file would change")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		files, failures := policyfile.Find(args)
		refused := false
		task := progress.Start("formatting", len(files))
		defer task.Done()
		for _, name := range files {
			changed, err := formatFile(name, *check)
			task.Step()
			if problems, invalid := errors.AsType[diag.List](err); invalid {
				report(problems)
				refused = true
			} else if err != nil {
				failures = append(failures, err)
			} else if changed {
				failures = append(failures, printResult(escape.Printable(name)+"\n"))
				refused = refused || *check
			}
		}
		if err := errors.Join(failures...); err != nil || !refused {
			return err
		}
		return answerIsNo
	}
	return cmd
}

func formatFile(name string, checkOnly bool) (changed bool, err error) {
	saved, err := policyfile.Read(name)
	if err != nil {
		return false, fmt.Errorf("cannot read %s: %w", name, policyfile.Cause(err))
	}
	file, problems := policyfile.Decode(name, saved)
	if problems != nil {
		return false, problems
	}
	formatted, err := lang.Format(file)
	if err == nil && bytes.Equal(formatted, file.Text) {
		return false, nil
	} else if err = cmp.Or(lang.CheckLink(file), err); err != nil {
		return false, err
	}
	if checkOnly {
		return true, nil
	}
	return true, atomicfile.Write(name, policyfile.WithLineEndsOf(saved, formatted), 0o666)
}
