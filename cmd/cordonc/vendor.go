package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard/javascript/pin"
	"github.com/cordonc/cordonc/policy"
)

func vendorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vendor SCRIPT... [--update]",
		Short: "Fetch and pin what scripts require from git",
		Long: `Vendor finds each require of a git URL in the JavaScript files, and in what they
require in turn. It fetches those files into cordonc_modules, beside each script,
and records their commits and hashes in cordonc.lock. It runs none of them.

Git runs outside any sandbox, with your credentials, on URLs that the scripts chose.`,
		Example: `  cordonc vendor bot.js
  cordonc vendor --update bots/*.js`,
	}
	update := cmd.Flags().Bool("update", false, "move to the commits that the branches and tags now name")
	cmd.RunE = func(cmd *cobra.Command, scripts []string) error {
		if len(scripts) == 0 {
			return errors.New("name a script, as in: cordonc vendor bot.js")
		}
		for _, script := range scripts {
			if languageOf(script) != policy.JavaScript {
				return fmt.Errorf("%s is not JavaScript: vendor takes files that end in .js or .cjs", script)
			}
		}
		for _, script := range scripts {
			pinned, err := pin.Vendor(cmd.Context(), script, *update)
			if err != nil {
				return err
			}
			for _, file := range pinned {
				if err := printResult(fmt.Sprintf("%.12s %s\n", file.Commit, diag.Printable(file.String()))); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return cmd
}
