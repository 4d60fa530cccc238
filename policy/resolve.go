package policy

import (
	"maps"
	"strings"
	"sync"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// Search says how much of the granted trees [Resolve] looks through.
type Search uint8

const (
	// SearchAll finds what patterns match and which sockets and pipes exist, in one walk.
	SearchAll Search = iota
	// SearchPatterns leaves those until [Resolved.HostEndpoints] asks for them.
	SearchPatterns
	// SearchNothing lists no directory, and takes optional grants to exist. The
	// result serves to judge or compare policies, but not to build a sandbox.
	SearchNothing
	// SearchShallow is for package run, which judges names as they are used, and takes the same time in a tree of any
	// size. It follows a "**" only into the top of a grant and the policy's directory. A link that a pattern matches further
	// down protects its target only for paths through that link. Where mounts must enforce the patterns, it is SearchPatterns.
	SearchShallow
)

// ResolveOptions are the choices of [Resolve].
type ResolveOptions struct {
	// Selected says that the policy is what [Policy.Select] returned for this host and Program.
	Selected bool
	// Baseline holds the grants that the policy starts from, unless it says baseline = false.
	Baseline Policy
	// Program is the base name of the launched command, if there is one.
	Program string
	Search  Search
	Form    gapname.Form
}

// Resolved is a policy tied to a host: its branches chosen, its paths absolute
// and free of links. It is safe for concurrent use, and must not be changed: a copy with
// other fields would disagree with its indexes. [Resolved.Supervised], [Resolved.Searched] and [Resolved.ForWorker] derive new ones.
type Resolved struct {
	Host   host.Host
	Search Search
	// Program is the base name of the command that the branches were chosen for, if any.
	Program string
	// Policy is the selected policy as written, without the baseline.
	Policy Policy

	// Grants are those in effect, one for each path, in the order of [paths.Compare].
	Grants []ResolvedGrant
	// Entries are all that were written and not overridden by a flag, in their order, with those that lost to another of the same path or are absent.
	Entries []ResolvedGrant
	// Rules are the protections, on paths of the host.
	Rules []*Rule
	// Matches are the files of the host at which some rule starts to apply, in the order of [paths.Compare].
	Matches []Match

	// AskRoots are the entries of an ask block's within that no grant covers, and AskRules its path blocks.
	AskRoots []ResolvedGrant
	AskRules []AskRule

	// WorkingDir is where the command starts, in its own view.
	WorkingDir  string
	Environment Environment

	NewSession, Baseline bool
	// AllowNetwork is true if the command has the host's own network, which deny_hosts rules out.
	AllowNetwork bool
	Network      Network

	Limits       Limits
	Syscalls     systable.Table
	MachServices []diag.Name
	AcceptGaps   []diag.Name
	// Form is for messages that say how to accept a gap.
	Form gapname.Form

	grantAt  map[string]*ResolvedGrant
	mountsOf map[string][]*ResolvedGrant
	linkAt   map[string]string
	// writable holds the host paths of all writable grants.
	writable map[string]bool
	rules    matcher
	sockets  []string
	pipes    []string
	// supervised is nil unless there are AskRoots.
	supervised func() *Resolved
	// comparisons counts the work that grows faster than the entries.
	comparisons int
}

// resolver holds what is needed only while a Resolved is being made.
type resolver struct {
	*Resolved
	locator
	diags diag.List
	known map[ruleKey]bool
	// askSize is the size of all the patterns of ask.
	askSize int
	// unplaced is the index in diags of what reportUnplaced has reported, if anything.
	unplaced *int
}

func newResolver(r *Resolved) *resolver {
	return &resolver{Resolved: r, locator: newLocator(&r.Host), known: map[ruleKey]bool{}}
}

// Resolve ties a policy to a host. If the list holds an error, the result is
// still good for lint, but must not be enforced.
func Resolve(p Policy, h host.Host, options ResolveOptions) (*Resolved, diag.List) {
	launch := Condition{Platform: h.OS, Program: options.Program}
	if !options.Selected {
		p = p.Select(launch)
	}
	r := newResolver(&Resolved{
		Host: h, Search: options.Search, Program: options.Program, Form: options.Form, Policy: p, WorkingDir: "/",
		NewSession: p.NewSession.Or(true), Baseline: p.Baseline.Or(true),
		Limits: p.Limits, MachServices: p.MachServices, AcceptGaps: p.AcceptGaps,
		rules: matcherFor(h.OS),
	})
	if r.diags = p.Validate(); r.diags.Reaches(diag.Error) || !r.chargeAskPatterns() || !r.chargeVariables() {
		return r.Resolved, r.diags
	}

	var written [][]Grant
	if r.Baseline {
		for _, part := range options.Baseline.partsFor(launch) {
			written = append(written, part.body.Grants)
		}
	}
	r.resolveGrants(append(written, p.Grants))
	r.resolveAsk()
	if r.resolveRules(); r.overLimit() {
		return r.Resolved, r.diags
	}
	if r.Search == SearchShallow && r.mountsEnforcePatterns() {
		r.Search = SearchPatterns
	}
	if options.Search != SearchNothing {
		r.expand()
	}
	r.dropProtectedLinks()
	r.resolveWorkingDir()
	r.resolveNetwork()
	r.diags.Add(p.Code.check()...)
	r.Environment = r.resolveEnvironment()

	var problems diag.List
	r.Syscalls, problems = systable.Resolve(p.Syscalls, h.Arch, r.Baseline)
	return r.Resolved, append(r.diags, problems...)
}

// mountsEnforcePatterns reports whether the system or the policy rules out a supervisor for some pattern.
func (r *Resolved) mountsEnforcePatterns() bool {
	accepted := gapname.ParseAll(r.AcceptGaps)
	return r.Host.OS != host.Linux || accepted.LeaveOpen(gapname.DeniedPathCreation) ||
		accepted.LeaveOpen(gapname.LateMatch) && r.Withheld() == CanRead
}

// Searched returns the policy with all that its patterns match, if it was resolved with [SearchShallow].
func (r *Resolved) Searched() (*Resolved, diag.List) {
	if r.Search != SearchShallow {
		return r, nil
	}
	searched := *r
	searched.Search, searched.Rules, searched.Matches, searched.rules = SearchPatterns, nil, nil, matcherFor(r.Host.OS)
	searched.linkAt = maps.Clone(r.linkAt)
	again := newResolver(&searched)
	floats := r.hasFloatingProtection()
	for _, rule := range r.Rules {
		if floats || !rule.Floats || !rule.Reserved {
			again.add(*rule)
		}
	}
	again.floatRules()
	again.expand()
	again.dropProtectedLinks()
	if r.supervised != nil {
		searched.supervised = sync.OnceValue(func() *Resolved { return searched.withAskRoots(ReadOnly) })
	}
	return &searched, again.diags
}

func matcherFor(system host.OS) matcher {
	if system == host.Darwin {
		return newMatcher(foldCase)
	}
	return newMatcher(composed)
}

// composed gives equal text for names that differ only in how their accents are stored.
func composed(name string) string {
	if isASCII(name) {
		return name
	}
	return norm.NFC.String(name)
}

// foldCase gives equal text for names that macOS takes to be the same.
func foldCase(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(name))
}

// Fold gives equal text for paths that name the same file on the host.
func (r *Resolved) Fold(path string) string {
	if r.Host.OS == host.Darwin {
		return foldCase(path)
	}
	return path
}

func (r *resolver) resolveWorkingDir() {
	written := r.Policy.WorkingDir
	if written.Text == "" {
		if r.Host.Cwd == "" {
			return
		}
		if found, err := r.locate(r.Host.Cwd); err == nil {
			if view := r.Look(found.path); view.Access > NoAccess && view.Source == view.Path {
				r.WorkingDir = found.path
			}
		}
		return
	}
	found, ok := r.locateEntry(written)
	if !ok {
		return
	}
	// The host's links lead to the grant, and those inside a mount lead on from there.
	r.WorkingDir = r.Follow(found.path).Path
}

// SyscallTable resolves the policy's syscalls alone, which needs no host. It leaves
// out platform and program blocks, so call [Policy.Select] first.
func (p Policy) SyscallTable(arch host.Arch) (systable.Table, diag.List) {
	return systable.Resolve(p.Syscalls, arch, p.Baseline.Or(true))
}
