package policy

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

func (c Call) decide(r *Resolved) Decision { return r.Policy.Code.Elixir.Allowlist().Decide(c) }

// Allowlist is an [ElixirCode] with its sets written out, by module.
type Allowlist struct {
	allow, except map[string][]listed
	maxTaint      Limit[Taint]
}

// listed is an entry of an Allowlist. One from a built-in set stops at that set's ceiling.
type listed struct {
	Functions
	ceiling Taint
}

// Listed returns what the policy allows in its own words: its allow blocks, and the sets that it defines and uses.
func (e ElixirCode) Listed() []Functions {
	chosen, entries := textsOf(e.Sets), slices.Clip(e.Allow)
	for _, member := range e.Members {
		if chosen[member.Set] {
			entries = append(entries, member.Functions)
		}
	}
	return entries
}

// Allowlist prepares the block for many questions.
func (e ElixirCode) Allowlist() Allowlist {
	list := Allowlist{allow: map[string][]listed{}, except: map[string][]listed{}, maxTaint: e.MaxTaint}
	allow := func(f Functions, ceiling Taint) {
		list.allow[f.Module] = append(list.allow[f.Module], listed{f, ceiling})
	}
	for _, set := range e.Sets {
		for _, member := range builtinSet(set.Text) {
			allow(Functions{member, set.At}, ceilingOf(set.Text))
		}
	}
	for _, f := range e.Listed() {
		allow(f, System)
	}
	for _, f := range e.Except {
		list.except[f.Module] = append(list.except[f.Module], listed{Functions: f}, listed{Functions: Functions{f.twin(), f.At}})
	}
	return list
}

// Excepts returns the place of an except entry that covers the call, if there is one.
func (l Allowlist) Excepts(c Call) (at diag.Range, found bool) {
	for _, f := range l.except[c.Module] {
		if f.covers(c) {
			return f.At, true
		}
	}
	return at, false
}

// Decide is what [Resolved.Decide] answers a [Call] with.
func (l Allowlist) Decide(c Call) Decision {
	if at, excepted := l.Excepts(c); excepted {
		return Decision{Verdict: Deny, Reason: "except covers it", By: []diag.Range{at}}
	}
	taint := c.Taint()
	d := Decision{Verdict: Deny, Reason: "no set or allow block covers it"}
	for _, f := range l.allow[c.Module] {
		switch {
		case !f.covers(c) || taint > f.ceiling:
		case l.maxTaint.Value != 0 && taint > l.maxTaint.Value:
			return Decision{Verdict: Deny, Reason: fmt.Sprintf("its taint is %s, and max_taint is %s", taint, l.maxTaint.Value), By: []diag.Range{l.maxTaint.At}}
		case l.maxTaint.Value == 0 && taint == System && f.Name == "":
			d.Reason, d.By = `its taint is system, so it must be named in only, or max_taint set to "system"`, []diag.Range{f.At}
		default:
			return Decision{Verdict: Allow, Reason: fmt.Sprintf("%s is allowed, and its taint is %s", f.Call, taint), By: []diag.Range{f.At}}
		}
	}
	return d
}

// Reach returns the highest taint among the allowed functions that an entry covers, or zero if there are none.
func (l Allowlist) Reach(entry Call) (highest Taint) {
	for _, c := range append(taintsOf(entry.Module).exceptions(entry.Module), entry) {
		if entry.covers(c) && l.Decide(c).Verdict == Allow {
			highest = max(highest, c.Taint())
		}
	}
	return highest
}

// Cases returns questions, sorted, such that any call has the answer of the
// closest one that covers it, and is denied if none does.
func (l Allowlist) Cases() (cases []Call) {
	for _, byModule := range []map[string][]listed{l.allow, l.except} {
		for module, entries := range byModule {
			cases = append(cases, LocalCall(module, ""))
			cases = append(cases, taintsOf(module).exceptions(module)...)
			for _, f := range entries {
				cases = append(cases, f.Call)
			}
		}
	}
	slices.SortFunc(cases, Call.compare)
	return slices.Compact(cases)
}
