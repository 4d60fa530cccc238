package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/cli/render"
	"github.com/cordonc/cordonc/internal/cli/vendoring"
)

func vendorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vendor [PATH...] [--allow-repo URL]... [--update | --check]",
		Short: "Fetch and pin what policies, settings and scripts take from git",
		Long: `Vendor finds each git:: address in the policies and settings under PATH, each
require of a git URL in the scripts, and what those files name in turn. It fetches
them into cordonc_modules, beside the file that names them, records their commits
and hashes in cordonc.lock, and drops the pins that nothing there uses. When a pin
moves, it shows what each policy now lets through, as diff does.

Git runs outside any sandbox, with your credentials, and a sandbox can read what is
fetched. So vendor fetches only from repositories that you name with --allow-repo,
or confirm on the terminal. With --check it fetches only from those that you name,
to compare the pins with them.`,
		Example: `  cordonc vendor
  cordonc vendor --check
  cordonc vendor --update --allow-repo git@example.org:team/lib bots/*.js`,
	}
	var options vendoring.Options
	var allowed repositories
	options.Allow, options.Verify = allowed.confirm, allowed.has
	cmd.Flags().BoolVar(&options.Update, "update", false, "move to the commits that the branches and tags now name")
	cmd.Flags().BoolVar(&options.Check, "check", false, "change nothing, and exit 1 if a pin is missing, changed or unused")
	cmd.Flags().StringArrayVar((*[]string)(&allowed), "allow-repo", nil, "fetch from the repository at `URL` without asking")
	markExclusive(cmd, "check", "update")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := vendoring.Run(cmd.Context(), paths, options)
		if err != nil || options.Check {
			return err
		}
		var out strings.Builder
		for _, pin := range result.Pinned {
			fmt.Fprintf(&out, "%.12s %s\n", pin.Commit, escape.Printable(pin.Name))
		}
		for _, name := range result.Dropped {
			fmt.Fprintf(&out, "%-12s %s\n", "dropped", escape.Printable(name))
		}
		if err := printResult(out.String()); err != nil || len(result.Superseded) == 0 {
			return err
		}
		comparisons, err := cordonc.DiffPins(result.Users, result.Superseded)
		if len(comparisons) == 0 {
			return err
		}
		return cmp.Or(printResult("\n"+render.DiffText(comparisons, styleOf(os.Stdout))), err)
	}
	return cmd
}
