package main

import (
	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/cli/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each backend on this machine",
		Long: `Doctor builds real sandboxes and checks that each keeps a program from dummy
files, variables and sockets that the same program reaches outside.

It exits 1 if the default backend does not work, or if any backend lets something
through. What is merely unavailable is an error only for a policy that needs it.`,
		Example: `  cordonc doctor
  cordonc doctor --format json`,
		Args: cobra.NoArgs,
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings, err := doctor.Examine(cmd.Context())
		if err != nil {
			return err
		}
		text := []byte(findings.Text())
		if format == jsonReport {
			text, err = jsonfmt.Indented(findings)
		}
		return answer(text, err, !findings.Healthy)
	}
	return cmd
}
