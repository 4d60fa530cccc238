package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/lang"
)

func presetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets [NAME]",
		Short: "List the built-in presets, or print one",
		Long: `A preset is a policy module that is built in. Add one with --use NAME, or with
use "NAME" {} in a policy. What is printed can be saved, changed and used as a module.`,
		Example: `  cordonc presets
  cordonc presets git
  cordonc merge --use git     # what it comes to on this machine`,
		Args:              atMostArgs(1),
		ValidArgsFunction: completePreset,
		RunE: func(_ *cobra.Command, args []string) error {
			var list strings.Builder
			for _, preset := range lang.Presets() {
				if len(args) == 1 && args[0] == preset.Name {
					return printResult(preset.Text)
				}
				fmt.Fprintf(&list, "%-8s %s\n", preset.Name, preset.Summary)
			}
			if len(args) == 1 {
				return fmt.Errorf("there is no preset named %q; the presets are %s", args[0], strings.Join(presetNames(), ", "))
			}
			return printResult(list.String())
		},
	}
}

func presetNames() []string {
	return lists.Map(lang.Presets(), func(preset lang.Preset) string { return preset.Name })
}

func completePreset(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return presetNames(), cobra.ShellCompDirectiveNoFileComp
}
