package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// markExclusive refuses any two of the flags together, in plainer words than cobra's.
func markExclusive(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...) // For the completions.
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
		if len(given) > 1 {
			return fmt.Errorf("--%s cannot go with --%s; see %s --help", given[0], given[1], cmd.CommandPath())
		} else if earlier != nil {
			return earlier(cmd, args)
		}
		return nil
	}
}

// atMostArgs refuses the arguments beyond a number.
func atMostArgs(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > most {
			return fmt.Errorf("unexpected argument %q; see %s --help", args[most], cmd.CommandPath())
		}
		return nil
	}
}

// withoutFileCompletion keeps a shell from offering the names of files as the values of some flags.
func withoutFileCompletion(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
}

// completeDirs offers directories as a command's arguments.
func completeDirs(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
