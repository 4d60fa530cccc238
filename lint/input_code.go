package lint

import (
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
	"github.com/cordonc/cordonc/policy"
)

type codeFacts struct {
	Elixir     *elixirFacts     `json:"elixir,omitzero"`
	JavaScript *javaScriptFacts `json:"javascript,omitzero"`
}

type elixirFacts struct {
	Sets     []name      `json:"sets"`
	MaxTaint *name       `json:"max_taint,omitzero"`
	Helpers  []name      `json:"helpers"`
	Allow    []functions `json:"allow"`
	Except   []name      `json:"except"`
	At       *place      `json:"at"`
}

// functions is an entry of an allow block, or of a set that the policy defines and uses.
type functions struct {
	name
	Module string `json:"module"`
	// Taint is the highest among the functions that it lets through. It is empty if there are none, and Refused says why.
	Taint   string `json:"taint,omitzero"`
	Refused string `json:"refused,omitzero"`
	// WholeModule is where the rest of the module is allowed, if the entry names only part of it and adds nothing.
	WholeModule *place `json:"whole_module,omitzero"`
}

type javaScriptFacts struct {
	Modules  []name `json:"modules"`
	Root     *name  `json:"root,omitzero"`
	Quota    int64  `json:"quota"`
	Rates    []rate `json:"rates"`
	Teaching bool   `json:"teaching"`
	At       *place `json:"at"`
}

type rate struct {
	name
	Count int64 `json:"count"`
	Per   int64 `json:"per"`
}

func (g *inputBuilder) code() (facts codeFacts) {
	if code := g.Policy.Code.Elixir; code.Block.Set {
		facts.Elixir = g.elixir(code)
	}
	code := g.Policy.Code.JavaScript
	if !code.Block.Set {
		return facts
	}
	facts.JavaScript = &javaScriptFacts{
		Modules: lists.Map(code.Modules, g.name), Quota: int64(code.Allowance()), Teaching: code.Teaching.On, At: g.places.of(code.Block.At),
		Rates: lists.Map(code.Rates, func(r policy.Rate) rate {
			return rate{name{r.Module, g.places.of(r.At)}, int64(r.Count), r.Per.Nanoseconds()}
		}),
	}
	if root := g.ScriptRoot(); root != "" {
		facts.JavaScript.Root = &name{root, g.places.of(code.Root().At)}
	}
	return facts
}

func (g *inputBuilder) elixir(code policy.ElixirCode) *elixirFacts {
	named := func(f elixirrule.Functions) name { return name{f.String(), g.places.of(f.At)} }
	list := code.Allowlist()
	facts := &elixirFacts{
		Sets: lists.Map(code.Sets, g.name), Except: lists.Map(code.Except, named), At: g.places.of(code.Block.At),
		Helpers: lists.Map(code.Helpers, func(p policy.Path) name { return name{p.String(), g.places.of(p.At)} }),
		Allow: lists.Map(code.Listed(), func(f elixirrule.Functions) functions {
			entry := functions{name: named(f), Module: f.Module, Taint: list.Reach(f.Call).String()}
			rest := elixirlist.LocalCall(f.Module, "")
			if whole := list.Decide(rest); entry.Taint == "" {
				entry.Refused = list.Decide(f.Call).Reason
			} else if f.Name != "" && whole.Allowed && elixirlist.TaintOf(f.Call) <= elixirlist.TaintOf(rest) {
				entry.WholeModule = g.places.of(whole.At)
			}
			return entry
		}),
	}
	if code.MaxTaint.Value != 0 {
		facts.MaxTaint = &name{code.MaxTaint.Value.String(), g.places.of(code.MaxTaint.At)}
	}
	return facts
}
