package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/guard/javascript/pin"
	"github.com/cordonc/cordonc/policy"
)

func vendorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vendor SCRIPT... [--allow-repo URL]... [--update]",
		Short: "Fetch and pin what scripts require from git",
		Long: `Vendor finds each require of a git URL in the JavaScript files, and in what they
require in turn. It fetches those files into cordonc_modules, beside each script,
and records their commits and hashes in cordonc.lock. It runs none of them.

Git runs outside any sandbox, with your credentials, and a script can read what is
fetched. So vendor fetches only from repositories that you name with --allow-repo,
or confirm on the terminal.`,
		Example: `  cordonc vendor bot.js
  cordonc vendor --update --allow-repo git@example.org:team/lib bots/*.js`,
	}
	var options pin.Options
	var allowed repositories
	options.Allow = allowed.confirm
	cmd.Flags().BoolVar(&options.Update, "update", false, "move to the commits that the branches and tags now name")
	cmd.Flags().StringArrayVar((*[]string)(&allowed), "allow-repo", nil, "fetch from the repository at `URL` without asking")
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
			pinned, err := pin.Vendor(cmd.Context(), script, options)
			if err != nil {
				return err
			}
			for _, file := range pinned {
				if err := printResult(fmt.Sprintf("%.12s %s\n", file.Commit, escape.Printable(file.String()))); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return cmd
}

// repositories are the URLs that the user has named or confirmed.
type repositories []string

// confirm asks about a repository that is not yet among them, if there is a terminal.
func (r *repositories) confirm(ctx context.Context, wanted pin.Request) bool {
	if slices.ContainsFunc(*r, func(url string) bool {
		return strings.TrimSuffix(strings.TrimPrefix(url, "git+"), "/") == wanted.Repository
	}) {
		return true
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return false
	}
	// In ASCII, so that no letter passes for another.
	fmt.Fprintf(os.Stderr, "%s requires %+q.\nFetch from %+q with your credentials, for the script to read? [y/N] ",
		escape.Printable(wanted.By), wanted.Path, wanted.Repository)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			*r = append(*r, wanted.Repository)
			return true
		}
	case <-ctx.Done():
	}
	return false
}
