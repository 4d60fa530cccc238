package policy

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Verdict is the answer to a question about access.
type Verdict uint8

// The verdicts, from the one that allows least.
const (
	Deny Verdict = iota
	Ask
	Allow
)

func (v Verdict) String() string { return [...]string{"deny", "ask", "allow"}[v] }

// Decision is a verdict and its grounds.
type Decision struct {
	Verdict Verdict
	// Reason says why, as a clause for people.
	Reason string
	// By holds the lines that decided. It is empty if the policy says nothing on the matter.
	By []diag.Range
	// Private is true if what is allowed is the sandbox's own scratch space, and not the host's file.
	Private bool
}

// Query is a question for [Resolved.Decide].
type Query interface {
	decide(*Resolved) Decision
}

// Decide says what the policy allows. Every backend is tested against it.
func (r *Resolved) Decide(q Query) Decision { return q.decide(r) }

type (
	// Read asks whether the command can read or run the file at a path in its own view.
	// The path may start with "~", or be relative to the host's current directory.
	Read string
	// Write asks whether the command can create or change the file at a path.
	Write string
	// Dial asks whether the command can connect to the Unix socket at a path.
	Dial string
)

func (path Read) decide(r *Resolved) Decision  { return r.decideFile(string(path), CanRead) }
func (path Write) decide(r *Resolved) Decision { return r.decideFile(string(path), CanWrite) }

func (path Dial) decide(r *Resolved) Decision {
	view := r.Supervised().Follow(string(path))
	decision := view.decision(CanRead)
	if decision.Verdict == Allow && !view.Private() && view.Grant.Kind != Socket {
		return Decision{Verdict: Deny, Reason: "sockets does not name it"}
	}
	return decision
}

func (v View) decision(needed Access) Decision {
	switch {
	case v.Access >= needed:
		d := citing(Allow, v.Grant.describe(), v.Grant.At)
		if d.Private = v.Private(); v.Exception != nil {
			d.Reason += ", and an exception lifts the deny"
			d.By = append(d.By, citing(Allow, "", v.Exception.Entry.At).By...)
		}
		return d
	case v.Rule != nil && (v.Rule.Effect == EffectDeny || v.Granted >= needed):
		return citing(Deny, v.Rule.describe(), v.Rule.Entry.At)
	case v.Granted > NoAccess:
		return citing(Deny, v.Grant.describe(), v.Grant.At)
	}
	return Decision{Verdict: Deny, Reason: "no grant covers " + v.Path}
}

func (g *ResolvedGrant) describe() string {
	what := [...]string{
		ReadOnly: " is read-only", ReadWrite: " is writable", Tmpfs: " is private scratch space", Socket: " is a granted socket",
		Device: " is a granted device", FreshProc: " is the sandbox's own, and read-only", FreshDev: " is the sandbox's own, with the standard devices",
	}[g.Kind]
	if g.ChangesHost() {
		what = " is writable"
	}
	if g.Renames() {
		return g.Path + " shows " + g.Source + ", and" + what
	}
	return g.Path + what
}

func (r *Rule) describe() string {
	switch r.Cause {
	case PolicyFile:
		return "a policy's own files and settings are read-only inside it"
	case unlistable:
		return r.Anchor + " cannot be searched for " + r.Entry.Text
	}
	return r.Effect.String() + " has " + r.Entry.Text
}

func citing(verdict Verdict, reason string, at diag.Range) Decision {
	decision := Decision{Verdict: verdict, Reason: reason}
	if at.File != nil {
		decision.By = []diag.Range{at}
	}
	return decision
}

// Syscall asks whether the command may make a system call. Args are its first
// arguments, and the answer is Allow if any values of the others are allowed.
type Syscall struct {
	Name string
	Args []uint64
}

func (q Syscall) decide(r *Resolved) Decision {
	d := r.Syscalls.Decide(q.Name, q.Args...)
	return Decision{Verdict: lists.Either(d.Action.Blocks(), Deny, Allow), Reason: d.Reason, By: d.By}
}
