package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/cli/annotate"
	"github.com/cordonc/cordonc/internal/cli/render"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REV [PATH...]}",
		Short: "Show what a change of policy lets through",
		Long: `Diff compares what two policies mean, for every platform and program. Each
change comes with an example and the lines responsible. It exits 1 if the new
policy allows anything that the old one does not, or if that cannot be ruled out.

With --base it compares each policy under PATH with itself at a git revision,
where it has the modules of that revision. Looser settings, a raised ceiling
and a policy that a search no longer finds are wider too.`,
		Example: `  cordonc diff old.hcl new.hcl
  cordonc diff --base origin/main --format markdown`,
	}
	base := cmd.Flags().String("base", "", "compare with the git revision `REV`")
	withoutFileCompletion(cmd, "base")
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport, markdownReport, githubReport, sarifReport)
	var pairs []string
	addVarFlag(cmd, &pairs)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		vars, err := parseVars(pairs)
		var comparisons []cordonc.Comparison
		switch {
		case err != nil:
		case cmd.Flags().Changed("base"):
			comparisons, err = cordonc.DiffBase(cmd.Context(), *base, args, vars)
		case len(args) != 2:
			err = errors.New("name two policies, as in: cordonc diff old.hcl new.hcl; or pass --base REV")
		default:
			comparisons = []cordonc.Comparison{{File: args[1], Former: args[0], Status: cordonc.Kept}}
			comparisons[0].Changes, err = cordonc.Diff(cordonc.Source{Files: args[:1], Vars: vars}, cordonc.Source{Files: args[1:], Vars: vars})
		}
		if err != nil {
			return err
		}
		var text []byte
		switch format {
		case jsonReport:
			text, err = render.DiffJSON(comparisons)
		case markdownReport:
			text = []byte(render.DiffMarkdown(comparisons))
		case githubReport:
			text = annotate.GitHub(render.DiffFindings(comparisons))
		case sarifReport:
			text = annotate.SARIF(render.DiffFindings(comparisons), annotate.Tool{Version: version(), Summaries: render.DiffRules})
		default:
			text = []byte(render.DiffText(comparisons, styleOf(os.Stdout)))
		}
		return answer(text, err, render.Wider(comparisons))
	}
	return cmd
}
