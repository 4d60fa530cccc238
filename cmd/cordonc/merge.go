package main

import (
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

type mergeFormat string

const (
	asHCL       mergeFormat = "hcl"
	asLintInput mergeFormat = "json"
	asCordon    mergeFormat = "cordon"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge [POLICY...] [--format FORMAT] [-- CMD]",
		Short: "Print several policies, with their modules and flags, as one",
		Long: `Merge joins policies left to right, as build and run do, and prints the result.
It does not lint.

  hcl      one policy file, which means the same from any directory
  json     the input of lint rules, on this platform and for the program CMD
  cordon   Cordon JSON; refused if that would drop a restriction`,
		Example: `  cordonc merge base.hcl ci.hcl
  cordonc merge policy.json > policy.hcl
  cordonc merge policy.hcl --format json`,
	}
	format := asHCL
	addChoice(cmd, &format, "format", "what to print", asHCL, asLintInput, asCordon)
	var hostOptions cordonc.HostOptions
	addHostFlags(cmd, &hostOptions)
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, command := splitCommand(cmd, args)
		if len(command) > 0 && format != asLintInput {
			return errors.New("only --format json takes a command; the other formats contain every program block")
		}
		source, err := flags.source(files)
		if err != nil {
			return err
		}
		system := host.Linux
		if host.OS(runtime.GOOS) == host.Darwin && !hostOptions.Portable {
			system = host.Darwin
		}
		h, err := cordonc.HostFor(system, source, hostOptions)
		if err != nil {
			return err
		}
		// Printed, a flag's relative path would start at the new file instead.
		for i := range source.Flags.Grants {
			source.Flags.Grants[i].Path.Dir = h.Cwd
		}
		loaded, err := cordonc.Load(source, h)
		if err == nil {
			err = loaded.CheckWritable()
		}
		if err != nil {
			return err
		}
		report(loaded.Warnings)
		text, err := format.render(h, loaded, command)
		if err != nil {
			return err
		}
		return printResult(text)
	}
	return cmd
}

func (f mergeFormat) render(h host.Host, loaded *cordonc.Loaded, command []string) (text []byte, err error) {
	var problems diag.List
	switch f {
	case asHCL:
		return lang.PrintOn(h, loaded.Policy)
	case asCordon:
		text, problems = lang.PrintCordon(h, loaded.Policy)
	case asLintInput:
		var resolved *policy.Resolved
		if resolved, problems = loaded.Resolve(command, policy.SearchNothing); !problems.Reaches(diag.Error) {
			text, err = loaded.LintInput(resolved)
		}
	}
	if refusal := problems.Err(); refusal != nil {
		return nil, refusal
	}
	report(problems)
	return text, err
}
