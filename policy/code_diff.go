package policy

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/jsmodule"
)

// enables reports whether the language can be run in the second policy, and records it if that is new.
func (c *comparison) enables(language Language) bool {
	to := c.to.Policy.Code.Block(language)
	if to.Set && !c.from.Policy.Code.Block(language).Set {
		c.gain(diag.Range{}, to.At, "evaluate %s code", language)
	}
	return to.Set
}

func compareElixir(c *comparison) {
	if !c.enables(Elixir) {
		return
	}
	before, after := c.from.Policy.Code.Elixir, c.to.Policy.Code.Elixir
	from, to := before.Allowlist(), after.Allowlist()
	cases := slices.Concat(from.Cases(), to.Cases())
	slices.SortFunc(cases, elixirlist.Compare)
	// One line that opens many functions is one change.
	reported := map[[2]diag.Range]int{}
	for _, call := range slices.Compact(cases) {
		was, is := from.Decide(call), to.Decide(call)
		_, wasExcepted := from.Excepts(call)
		_, isExcepted := to.Excepts(call)
		// Which modules a helper defines is not known here.
		mayBeHelper := len(after.Helpers) > 0 && wasExcepted && !isExcepted
		if (was.Allowed || !is.Allowed) && !mayBeHelper {
			continue
		}
		places := [2]diag.Range{was.At, is.At}
		if i, seen := reported[places]; seen {
			c.changes[i].More++
			continue
		}
		reported[places] = len(c.changes)
		c.gain(places[0], places[1], "call %s from Elixir", call)
	}
	for _, helper := range after.Helpers {
		if !slices.ContainsFunc(before.Helpers, func(p Path) bool { return p.String() == helper.String() }) {
			c.gain(diag.Range{}, helper.At, "call all that the helper %s defines", c.shorten(helper.String()))
		}
	}
}

func compareJavaScript(c *comparison) {
	if !c.enables(JavaScript) {
		return
	}
	from, to := c.from.Policy.Code.JavaScript, c.to.Policy.Code.JavaScript
	had, has := textsOf(from.Modules), textsOf(to.Modules)
	for _, module := range to.Modules {
		if !had[module.Text] {
			c.gain(diag.Range{}, module.At, "require %s from JavaScript", module.Text)
		}
	}
	if root := c.to.ScriptRoot(); root != "" && (from.Roots == nil || !paths.Within(root, c.from.ScriptRoot())) {
		c.gain(from.Root().At, to.Root().At, "use %s as a script's root", c.shorten(root))
	}
	if was, is := from.Allowance(), to.Allowance(); had[jsmodule.FS] && has[jsmodule.FS] && is > was {
		c.gain(from.Quota.At, to.Quota.At, "store more than %s under a script's root", humanize.IBytes(uint64(was)))
	}
	if from.Teaching.On && !to.Teaching.On {
		c.gain(from.Teaching.At, to.Teaching.At, "use JavaScript beyond the teaching subset")
	}
	for _, rate := range from.Rates {
		if has[rate.Module] && !slices.ContainsFunc(to.Rates, func(other Rate) bool {
			return other.Module == rate.Module && other.Count <= rate.Count && other.Per >= rate.Per
		}) {
			c.gain(rate.At, diag.Range{}, "exceed %s", rate)
		}
	}
}
