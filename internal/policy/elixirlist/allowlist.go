// Package elixirlist rates the functions of Elixir and OTP, and decides which of them a script may call.
package elixirlist

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
)

// Allowlist is a block for Elixir with its sets written out, by module.
type Allowlist struct {
	allow, except map[string][]listed
	maxTaint      elixirrule.Taint
	maxTaintAt    diag.Range
}

// listed is an entry of an Allowlist. One from a built-in set stops at that set's ceiling.
type listed struct {
	elixirrule.Functions
	ceiling elixirrule.Taint
}

// New returns an empty list with a max_taint, which may be zero.
func New(maxTaint elixirrule.Taint, at diag.Range) Allowlist {
	return Allowlist{map[string][]listed{}, map[string][]listed{}, maxTaint, at}
}

// AllowSet allows the members of a set, if it is built in.
func (l Allowlist) AllowSet(set diag.Name) {
	ceiling := elixirrule.IO
	if set.Text == "pure" {
		ceiling = elixirrule.Pure
	}
	for _, c := range builtinSet(set.Text) {
		l.allow[c.Module] = append(l.allow[c.Module], listed{elixirrule.Functions{Call: c, At: set.At}, ceiling})
	}
}

// Add takes the entries that a policy spells out. An exception for read covers read! too.
func (l Allowlist) Add(allow, except []elixirrule.Functions) {
	for _, f := range allow {
		l.allow[f.Module] = append(l.allow[f.Module], listed{f, elixirrule.System})
	}
	for _, f := range except {
		l.except[f.Module] = append(l.except[f.Module], listed{Functions: f}, listed{Functions: elixirrule.Functions{Call: twin(f.Call), At: f.At}})
	}
}

// Excepts returns the place of an except entry that covers the call, if there is one.
func (l Allowlist) Excepts(c elixirrule.Call) (at diag.Range, found bool) {
	for _, f := range l.except[c.Module] {
		if covers(f.Call, c) {
			return f.At, true
		}
	}
	return at, false
}

// Decision says whether a call is allowed, why, and by which line, if any.
type Decision struct {
	Allowed bool
	Reason  string
	At      diag.Range
}

// Decide judges a call.
func (l Allowlist) Decide(c elixirrule.Call) Decision {
	if at, excepted := l.Excepts(c); excepted {
		return Decision{Reason: "except covers it", At: at}
	}
	taint := TaintOf(c)
	d := Decision{Reason: "no set or allow block covers it"}
	for _, f := range l.allow[c.Module] {
		switch {
		case !covers(f.Call, c) || taint > f.ceiling:
		case l.maxTaint != 0 && taint > l.maxTaint:
			return Decision{Reason: fmt.Sprintf("its taint is %s, and max_taint is %s", taint, l.maxTaint), At: l.maxTaintAt}
		case l.maxTaint == 0 && taint == elixirrule.System && f.Name == "":
			d.Reason, d.At = `its taint is system, so it must be named in only, or max_taint set to "system"`, f.At
		default:
			return Decision{Allowed: true, Reason: fmt.Sprintf("%s is allowed, and its taint is %s", f.Call, taint), At: f.At}
		}
	}
	return d
}

// Reach returns the highest taint among the allowed functions that an entry covers, or zero if there are none.
func (l Allowlist) Reach(entry elixirrule.Call) (highest elixirrule.Taint) {
	for _, c := range append(taintsOf(entry.Module).exceptions(entry.Module), entry) {
		if covers(entry, c) && l.Decide(c).Allowed {
			highest = max(highest, TaintOf(c))
		}
	}
	return highest
}

// Cases returns questions, sorted, such that any call has the answer of the
// closest one that covers it, and is denied if none does.
func (l Allowlist) Cases() (cases []elixirrule.Call) {
	for _, byModule := range []map[string][]listed{l.allow, l.except} {
		for module, entries := range byModule {
			cases = append(cases, LocalCall(module, ""))
			cases = append(cases, taintsOf(module).exceptions(module)...)
			for _, f := range entries {
				cases = append(cases, f.Call)
			}
		}
	}
	slices.SortFunc(cases, Compare)
	return slices.Compact(cases)
}
