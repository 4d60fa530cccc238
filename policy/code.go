package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
	"github.com/cordonc/cordonc/internal/policy/jsmodule"
)

// Language is one that cordonc has a guard for.
type Language string

// The languages.
const (
	Elixir     Language = "elixir"
	JavaScript Language = "javascript"
)

// Code is what the code blocks say. Only eval enforces it.
type Code struct {
	Elixir     ElixirCode
	JavaScript JavaScriptCode
}

// JavaScriptCode is what a script in JavaScript may use.
type JavaScriptCode struct {
	// Block is set if the policy has a block for the language, even an empty one.
	Block   Switch
	Modules []diag.Name
	// Roots holds the directory that fs shows. More than one is an error once branches are chosen.
	Roots    []Path
	Quota    Limit[Bytes]
	Rates    []Rate
	Teaching Switch
}

// Rate allows Count uses of a module in each period.
type Rate struct {
	Module string
	Count  Count
	Per    time.Duration
	At     diag.Range
}

// defaultQuota bounds the files under a root, unless the policy sets a quota.
const defaultQuota Bytes = 64 << 20

// Block returns the switch that is set if there is a block for the language.
func (c Code) Block(language Language) Switch {
	switch language {
	case Elixir:
		return c.Elixir.Block
	case JavaScript:
		return c.JavaScript.Block
	}
	return Switch{}
}

// entries counts what the blocks list.
func (c Code) entries() int {
	e, j := c.Elixir, c.JavaScript
	return len(e.Sets) + len(e.Members) + len(e.Allow) + len(e.Except) + len(e.Helpers) + len(j.Modules) + len(j.Roots) + len(j.Rates)
}

// Root returns the directory that fs shows. It has no Text if there is none.
func (j JavaScriptCode) Root() Path {
	if len(j.Roots) == 0 {
		return Path{}
	}
	return j.Roots[0]
}

// Allowance returns the quota, or the default.
func (j JavaScriptCode) Allowance() Bytes { return cmp.Or(j.Quota.Value, defaultQuota) }

// ScriptRoot returns the root of JavaScript as an absolute path without links, or "" if there is none.
func (r *Resolved) ScriptRoot() string {
	root := r.Policy.Code.JavaScript.Root()
	if root.Text == "" {
		return ""
	}
	return r.Locator()(r.Follow(root.String()).Path)
}

// Require asks whether a script in JavaScript can load a built-in module.
type Require string

func (module Require) decide(r *Resolved) Decision {
	for _, allowed := range r.Policy.Code.JavaScript.Modules {
		if allowed.Text == string(module) {
			return Decision{Verdict: Allow, Reason: "modules has " + allowed.Text, By: []diag.Range{allowed.At}}
		}
	}
	return Decision{Verdict: Deny, Reason: "modules does not list " + string(module)}
}

func (c *Code) absorb(other Code) {
	e, j := &c.Elixir, &c.JavaScript
	e.Block = e.Block.join(other.Elixir.Block, true)
	e.Sets = append(e.Sets, other.Elixir.Sets...)
	e.Members = append(e.Members, other.Elixir.Members...)
	e.Allow = append(e.Allow, other.Elixir.Allow...)
	e.Except = append(e.Except, other.Elixir.Except...)
	e.Helpers = append(e.Helpers, other.Elixir.Helpers...)
	e.MaxTaint = e.MaxTaint.lower(other.Elixir.MaxTaint)

	j.Block = j.Block.join(other.JavaScript.Block, true)
	j.Modules = append(j.Modules, other.JavaScript.Modules...)
	j.Roots = append(j.Roots, other.JavaScript.Roots...)
	j.Rates = append(j.Rates, other.JavaScript.Rates...)
	j.Quota = j.Quota.lower(other.JavaScript.Quota)
	j.Teaching = j.Teaching.join(other.JavaScript.Teaching, true)
}

func (c Code) distinct() Code {
	e, j := &c.Elixir, &c.JavaScript
	e.Sets = distinctNames(e.Sets)
	e.Members = lists.DistinctBy(e.Members, func(m elixirrule.SetMember) [2]string { return [2]string{m.Set, m.Functions.String()} })
	e.Allow = lists.DistinctBy(e.Allow, elixirrule.Functions.String)
	e.Except = lists.DistinctBy(e.Except, elixirrule.Functions.String)
	e.Helpers = lists.DistinctBy(e.Helpers, Path.String)
	j.Modules = distinctNames(j.Modules)
	j.Roots = lists.DistinctBy(j.Roots, Path.String)
	j.Rates = lists.DistinctBy(j.Rates, Rate.String)
	return c
}

func (r Rate) String() string { return fmt.Sprintf("%d uses of %s in %v", r.Count, r.Module, r.Per) }

func (v *validator) code(c Code) {
	v.elixir(c.Elixir)
	j := c.JavaScript
	for _, module := range j.Modules {
		if !slices.Contains(jsmodule.All(), module.Text) {
			v.Add(diag.Errorf(module.At, "there is no module %q", module.Text).Suggesting(module.Text, jsmodule.All()))
		}
	}
	for _, root := range j.Roots {
		v.literal(root)
		if root.Optional {
			v.Add(diag.Errorf(root.At, "root cannot be optional").WithHint("write ensure_dir(%q) to have it created", root.Text))
		}
	}
	for _, rate := range j.Rates {
		if rated := []string{jsmodule.FS, jsmodule.Request}; !slices.Contains(rated, rate.Module) {
			v.Add(diag.Errorf(rate.At, "%q cannot have a rate", rate.Module).Suggesting(rate.Module, rated))
		} else if rate.Count <= 0 || rate.Per <= 0 {
			v.Add(diag.Errorf(rate.At, "a rate needs a count and a period").WithHint(`write count = 600 and per = "1m"`))
		}
	}
}

// check reports what is wrong only once every file has been merged.
func (c Code) check() diag.List {
	problems := c.Elixir.unknownSets()
	if roots := c.JavaScript.Roots; len(roots) > 1 {
		problems.Add(diag.Errorf(roots[1].At, "a script can have only one root").WithRelated(roots[0].At, "another is set here"))
	}
	return problems
}
