package main

import (
	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/cli/doctor"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/run"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [POLICY...] [-- CMD...]",
		Short: "Try each backend on this machine, or say whether a policy runs here",
		Long: `Doctor builds real sandboxes and checks that each keeps a program from dummy
files, variables and servers that the same program reaches outside. It says which
backend run chooses, and lists the gaps that run has here. It exits 1 if that
backend or its supervisor does not work, or if any backend lets something through.

Given a policy or any of run's flags, it says instead whether run would accept them
here, and exits 1 if not. CMD only selects program blocks, and is not run.`,
		Example: `  cordonc doctor
  cordonc doctor --format json
  cordonc doctor policy.hcl`,
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport)
	var backend run.Backend
	addBackendFlag(cmd, &backend)
	var gaps []string
	addRunGapFlag(cmd, &gaps)
	flags := addPolicyFlags(cmd)

	show := func(result interface{ Text() string }, good bool) error {
		if format == jsonReport {
			text, err := jsonfmt.Indented(result)
			return answer(text, err, !good)
		}
		return answer([]byte(result.Text()), nil, !good)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if set := cmd.Flags().NFlag(); len(args) == 0 && (set == 0 || set == 1 && cmd.Flags().Changed("format")) {
			findings, err := doctor.Examine(cmd.Context())
			if err != nil {
				return err
			}
			return show(findings, findings.Healthy)
		}
		files, command := splitCommand(cmd, args)
		source, err := flags.source(files)
		if err == nil {
			source, err = source.Accepting(gapname.Run, gaps)
		}
		if err != nil {
			return err
		}
		verdict, err := doctor.CheckPolicy(cmd.Context(), source, command, backend)
		if err != nil {
			return err
		}
		if format == textReport {
			report(verdict.Problems)
		}
		return show(verdict, verdict.Runs)
	}
	return cmd
}
