package lang

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

func printCode(out *printer, p policy.Policy) {
	if code := p.Code.Elixir; code.Block.Set {
		out.at = code.Block.At
		out.block("code "+policyfile.Quote(string(policy.Elixir)), func() { printElixir(out, code) })
	}
	if code := p.Code.JavaScript; code.Block.Set {
		out.at = code.Block.At
		header := "code " + policyfile.Quote(string(policy.JavaScript))
		out.block(header, func() { printJavaScript(out, code) })
		// They conflict, and must still do so when the file is read back.
		for _, rival := range code.Roots[min(1, len(code.Roots)):] {
			out.block(header, func() { out.set("root", out.path(rival)) })
		}
	}
}

func printElixir(out *printer, code policy.ElixirCode) {
	out.words("sets", code.Sets)
	if code.MaxTaint.Value != 0 {
		out.set("max_taint", policyfile.Quote(code.MaxTaint.Value.String()))
	}
	out.paths("helpers", code.Helpers)

	sets := map[string][]diag.Name{}
	for _, member := range code.Members {
		sets[member.Set] = append(sets[member.Set], diag.Name{Text: member.Functions.String(), At: member.Functions.At})
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		out.block("set "+policyfile.Quote(name), func() { out.words("functions", sets[name]) })
	}

	// A function that only names can have a higher taint than its whole module allows, so both blocks stay.
	whole, only, except := map[string]bool{}, map[string][]diag.Name{}, map[string][]diag.Name{}
	var modules []string
	for i, f := range slices.Concat(code.Allow, code.Except) {
		modules = append(modules, f.Module)
		switch name := (diag.Name{Text: f.Local(), At: f.At}); {
		case i >= len(code.Allow):
			except[f.Module] = append(except[f.Module], name)
		case f.Name == "":
			whole[f.Module] = true
		default:
			only[f.Module] = append(only[f.Module], name)
		}
	}
	slices.Sort(modules)
	for _, module := range slices.Compact(modules) {
		header, exceptions := "allow "+policyfile.Quote(module), except[module]
		if whole[module] {
			out.block(header, func() { out.words("except", exceptions) })
			exceptions = nil
		}
		if len(only[module])+len(exceptions) > 0 {
			out.block(header, func() {
				if out.words("only", only[module]); len(only[module]) == 0 {
					out.set("only", "[]")
				}
				out.words("except", exceptions)
			})
		}
	}
}

func printJavaScript(out *printer, code policy.JavaScriptCode) {
	duration, size, count := units()
	out.words("modules", code.Modules)
	if root := code.Root(); root.Text != "" {
		out.set("root", out.path(root))
	}
	if code.Quota.Value != 0 {
		out.set("quota", size.spell(int64(code.Quota.Value)))
	}
	out.toggle("teaching", code.Teaching)
	for _, rate := range code.Rates {
		out.block("rate "+policyfile.Quote(rate.Module), func() {
			out.set("count", count.spell(int64(rate.Count)))
			out.set("per", duration.spell(int64(rate.Per)))
		})
	}
}
