package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// manCommand is for packagers. The pages come from the same text as --help.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Short:   "Write the manual pages into a directory",
		Example: "  cordonc man /usr/local/share/man/man1",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, documented := range withDescendants(cmd.Root()) {
				if err := atomicfile.Write(filepath.Join(args[0], pageName(documented)+".1"), []byte(manPage(documented)), 0o666); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func subcommands(cmd *cobra.Command) (visible []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			visible = append(visible, sub)
		}
	}
	return visible
}

func withDescendants(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range subcommands(cmd) {
		all = append(all, withDescendants(sub)...)
	}
	return all
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func manPage(cmd *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" \"cordonc %s\"\n", strings.ToUpper(pageName(cmd)), version())
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", pageName(cmd), roff(cmd.Short), roff(cmd.UseLine()))
	if cmd.Long != "" {
		fmt.Fprintf(&page, ".SH DESCRIPTION\n.nf\n%s\n.fi\n", roff(cmd.Long))
	}
	if cmd.HasAvailableSubCommands() {
		page.WriteString(".SH COMMANDS\n")
		for _, sub := range subcommands(cmd) {
			fmt.Fprintf(&page, ".TP\n.B %s\n%s\n", sub.Name(), roff(sub.Short))
		}
	}
	cmd.InitDefaultHelpFlag()
	page.WriteString(".SH OPTIONS\n")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		fmt.Fprintf(&page, ".TP\n\\fB%s\\fR %s\n%s\n", roff(names), value, roff(usage))
	})
	if cmd.HasExample() {
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	related := subcommands(cmd)
	if cmd.HasParent() {
		related = append(related, cmd.Parent())
	}
	fmt.Fprintf(&page, ".SH SEE ALSO\n%s\n", strings.Join(lists.Map(related, func(other *cobra.Command) string { return ".BR " + pageName(other) + " (1)" }), "\n"))
	return page.String()
}

// roff escapes text, so that no line is taken for a request and what is copied from a page can be typed.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", "\n\\&").Replace(text)
}
