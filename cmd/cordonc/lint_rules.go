package main

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/spelling"
	"github.com/cordonc/cordonc/lint"
)

// linterHere returns the linter that would check a policy in the current directory.
func linterHere(source cordonc.Source) (*lint.Linter, error) {
	source.Files = []string{"policy.hcl"}
	return source.Linter()
}

func levelName(level diag.Level) string { return cmp.Or(level.String(), "off") }

func listRules(source cordonc.Source) error {
	linter, err := linterHere(source)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, rule := range linter.Rules() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", escape.Printable(rule.Name), levelName(linter.Level(rule)), escape.Printable(rule.Summary))
	}
	return cmp.Or(table.Flush(), printResult(out.Bytes()))
}

func explainRule(source cordonc.Source, name string) error {
	linter, err := linterHere(source)
	if err != nil {
		return err
	}
	var names []string
	for _, rule := range linter.Rules() {
		if names = append(names, rule.Name); rule.Name != name {
			continue
		}
		example, err := rule.Example()
		if err != nil {
			return err
		}
		out := fmt.Appendf(nil, "%s (%s)\n", escape.Printable(name), levelName(linter.Level(rule)))
		for _, section := range [][2]string{
			{"Finds", rule.Summary}, {"Why it matters", rule.Why}, {"What to do", rule.Hint},
			{"Paths", strings.Join(rule.AllPaths(), "\n")}, {"Flagged", example.Flagged}, {"Better", example.Better},
		} {
			if section[1] != "" {
				out = fmt.Appendf(out, "\n%s:\n", section[0])
			}
			for line := range strings.Lines(section[1]) {
				out = fmt.Appendf(out, "  %s\n", escape.Printable(strings.TrimSuffix(line, "\n")))
			}
		}
		return printResult(out)
	}
	if closest := spelling.Closest(name, names); closest != "" {
		return fmt.Errorf("there is no rule named %q; did you mean %q?", name, closest)
	}
	return fmt.Errorf("there is no rule named %q; see cordonc lint --list", name)
}

func completeRules(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if linter, err := linterHere(cordonc.Source{}); err == nil {
		for _, rule := range linter.Rules() {
			names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
