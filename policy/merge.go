package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Merge joins complete policies, left to right. Grants add up, and so do
// restrictions. It is associative and idempotent.
//
// It differs from [Combine] in one way: a policy that never sets new_session
// counts as saying true, so the result says false only where all of them do.
func Merge(policies ...Policy) Policy {
	var all, optOuts []part
	for i := range policies {
		parts := policies[i].parts()
		var own []part
		for j, part := range parts {
			if !part.body.NewSession.Or(true) {
				silent := *part.body
				silent.NewSession = Switch{}
				own, parts[j].body = append(own, part), &silent
			}
		}
		if i == 0 {
			optOuts = own
		}
		all, optOuts = append(all, parts...), sharedOptOuts(optOuts, own)
	}
	return combine(append(all, optOuts...))
}

// sharedOptOuts returns new_session = false under the widest conditions that both lists have it for.
func sharedOptOuts(left, right []part) (shared []part) {
	// A program's block meets only its own and those for any program, or many would take quadratic time.
	var all []Condition
	byProgram := map[string][]Condition{}
	for _, branch := range right {
		if when := branch.when; !slices.Contains(byProgram[when.Program], when) {
			all, byProgram[when.Program] = append(all, when), append(byProgram[when.Program], when)
		}
	}
	met, found := map[Condition]bool{}, map[Condition]bool{}
	for _, a := range left {
		if met[a.when] {
			continue
		}
		met[a.when] = true
		others := all
		if a.when.Program != "" {
			others = slices.Concat(byProgram[""], byProgram[a.when.Program])
		}
		for _, other := range others {
			if both, possible := a.when.and(other); possible && !found[both] {
				found[both], shared = true, append(shared, part{both, a.at, &Policy{NewSession: a.body.NewSession}})
			}
		}
	}
	return slices.DeleteFunc(shared, func(s part) bool {
		return slices.ContainsFunc([]Condition{{}, {Platform: s.when.Platform}, {Program: s.when.Program}},
			func(wider Condition) bool { return wider != s.when && found[wider] })
	})
}

// Combine joins the parts of one policy, such as its modules, body and blocks,
// in order. A part that leaves an attribute unset does not affect it.
func Combine(parts ...Policy) Policy {
	var flat []part
	for i := range parts {
		flat = appendParts(flat, part{body: &parts[i]})
	}
	return combine(flat)
}

func combine(parts []part) Policy {
	branches := []*Branch{{}}
	byCondition := map[Condition]*Branch{{}: branches[0]}
	bodyFor := func(when Condition, at diag.Range) *Policy {
		if byCondition[when] == nil {
			byCondition[when] = &Branch{When: when, At: at}
			branches = append(branches, byCondition[when])
		}
		return &byCondition[when].Body
	}

	env, workingDir := laterWins[EnvVar]{}, laterWins[Path]{}
	for order, part := range parts {
		if part.isEmpty() {
			continue
		}
		bodyFor(part.when, part.at).absorb(part.body)
		for _, when := range repeatedUnder(branches, part) {
			bodyFor(when, part.at).Ask.Add(Asking{Block: part.body.Ask.Block, Paths: part.body.Ask.Paths})
		}
		for _, variable := range part.body.Env {
			env.set(part.when, variable.Name, order, variable)
		}
		if part.body.WorkingDir.Text != "" {
			workingDir.set(part.when, "", order, part.body.WorkingDir)
		}
	}
	for _, won := range env.settle() {
		body := bodyFor(won.when, won.value.At)
		body.Env = append(body.Env, won.value)
	}
	for _, won := range workingDir.settle() {
		bodyFor(won.when, won.value.At).WorkingDir = won.value
	}

	slices.SortStableFunc(branches, func(a, b *Branch) int {
		return cmp.Or(a.When.rank()-b.When.rank(), cmp.Compare(a.When.Program, b.When.Program), cmp.Compare(a.When.Platform, b.When.Platform))
	})
	combined := &branches[0].Body
	combined.distinct()
	for _, branch := range branches[1:] {
		if branch.Body.distinct(); !branch.Body.isZero() {
			combined.Branches = append(slices.Grow(combined.Branches, len(branches)-1-len(combined.Branches)), *branch)
		}
	}
	combined.Branches = slices.Clip(combined.Branches)
	return *combined
}

// absorb adds the fields of other whose merge does not depend on conditions.
func (p *Policy) absorb(other *Policy) {
	p.Grants = append(p.Grants, other.Grants...)
	p.Denials = append(p.Denials, other.Denials...)
	p.DenyWrite = append(p.DenyWrite, other.DenyWrite...)
	p.GitConfig = append(p.GitConfig, other.GitConfig...)
	p.PassEnv = append(p.PassEnv, other.PassEnv...)
	p.UnsetEnv = append(p.UnsetEnv, other.UnsetEnv...)
	p.MachServices = append(p.MachServices, other.MachServices...)
	p.AcceptGaps = append(p.AcceptGaps, other.AcceptGaps...)
	p.Expect = append(p.Expect, other.Expect...)
	p.Sources = append(p.Sources, other.Sources...)
	p.Reserved = append(p.Reserved, other.Reserved...)
	p.NewSession = p.NewSession.join(other.NewSession, true)
	p.AllowNetwork = p.AllowNetwork.join(other.AllowNetwork, true)
	p.AllowHosts = append(p.AllowHosts, other.AllowHosts...)
	p.DenyHosts = append(p.DenyHosts, other.DenyHosts...)
	p.LoopbackPorts = append(p.LoopbackPorts, other.LoopbackPorts...)
	p.ListenPorts = append(p.ListenPorts, other.ListenPorts...)
	p.PublishPorts = append(p.PublishPorts, other.PublishPorts...)
	p.PrivateHosts = append(p.PrivateHosts, other.PrivateHosts...)
	p.Endpoints = append(p.Endpoints, other.Endpoints...)
	p.Ask.Add(other.Ask)
	p.Baseline = p.Baseline.join(other.Baseline, false)
	p.Limits = p.Limits.merge(other.Limits)
	p.Code.absorb(other.Code)
	p.Syscalls.Default = strongerDefault(p.Syscalls.Default, other.Syscalls.Default)
	p.Syscalls.Rules = append(p.Syscalls.Rules, other.Syscalls.Rules...)
	p.Syscalls.Profiles = append(p.Syscalls.Profiles, other.Syscalls.Profiles...)
}

// distinct removes repeats from lists that absorb has built.
func (p *Policy) distinct() {
	p.Grants = distinctGrants(p.Grants)
	p.Denials = distinctDenials(p.Denials)
	p.DenyWrite = lists.DistinctBy(p.DenyWrite, Path.String)
	p.GitConfig = lists.DistinctBy(p.GitConfig, Path.String)
	p.Sources = lists.DistinctBy(p.Sources, Path.String)
	p.Reserved = lists.DistinctBy(p.Reserved, Path.String)
	p.PassEnv = distinctNames(p.PassEnv)
	p.UnsetEnv = distinctNames(p.UnsetEnv)
	p.MachServices = distinctNames(p.MachServices)
	p.AcceptGaps = distinctNames(p.AcceptGaps)
	number := func(port Port) uint16 { return port.Number }
	p.AllowHosts, p.DenyHosts = distinctNames(p.AllowHosts), distinctNames(p.DenyHosts)
	p.LoopbackPorts, p.ListenPorts = lists.DistinctBy(p.LoopbackPorts, number), lists.DistinctBy(p.ListenPorts, number)
	p.PublishPorts, p.PrivateHosts = lists.DistinctBy(p.PublishPorts, number), distinctNames(p.PrivateHosts)
	p.Expect = lists.DistinctBy(p.Expect, func(e Expectation) [2]string { return [2]string{e.Label, e.String()} })
	p.Endpoints = distinctEndpoints(p.Endpoints)
	p.Syscalls.Rules, p.Syscalls.Profiles = lists.DistinctBy(p.Syscalls.Rules, systable.Identity), distinctNames(p.Syscalls.Profiles)
	p.Ask.distinct()
	p.Code = p.Code.distinct()
}

func distinctNames(names []diag.Name) []diag.Name {
	return lists.DistinctBy(names, func(n diag.Name) string { return n.Text })
}

func distinctGrants(grants []Grant) []Grant {
	// Most lists name each path once, which is much quicker to find out.
	spellings := make(map[string]struct{}, len(grants))
	for i := range grants {
		spellings[grants[i].Path.String()] = struct{}{}
	}
	if len(spellings) == len(grants) {
		return slices.Clip(grants)
	}
	type inBody struct {
		path string
		body BodyID
	}
	type key struct {
		inBody
		kind             GrantKind
		from             string
		optional, ensure bool
		origin           Origin
		seed             SeedFile
	}
	kinds := make(map[inBody]uint, len(grants))
	for _, g := range grants {
		kinds[inBody{g.Path.String(), g.Body}] |= 1 << g.Kind
	}
	return lists.DistinctBy(grants, func(g Grant) key {
		k := key{inBody: inBody{g.Path.String(), g.Body}, kind: g.Kind, origin: g.Origin, seed: g.Path.Seed}
		// A body that contradicts itself keeps both entries, so that lint can say so.
		if kinds[k.inBody] != 1<<ReadOnly|1<<ReadWrite {
			k.body = ""
		}
		if g.IsMount() {
			k.from = g.From.String()
		}
		k.optional, k.ensure = g.onHost().Optional, g.onHost().Ensure
		return k
	})
}

// distinctDenials drops a denied path that came before with the same exceptions.
func distinctDenials(denials []Denial) (kept []Denial) {
	type exceptions struct {
		spelled    string
		writesOnly bool
	}
	byExceptions := map[exceptions]int{}
	for _, denial := range denials {
		if len(denial.Paths)+len(denial.Except) == 0 {
			continue
		}
		spellings := lists.Map(denial.Except, Path.String)
		slices.Sort(spellings)
		spellings = slices.Compact(spellings)
		key := exceptions{strings.Join(spellings, "\x00"), denial.WritesOnly}
		same, seen := byExceptions[key]
		if !seen {
			except := slices.Clone(denial.Except)
			if len(spellings) < len(except) {
				except = lists.DistinctBy(except, Path.String)
			}
			same, kept = len(kept), append(kept, Denial{Except: except, WritesOnly: denial.WritesOnly})
			byExceptions[key] = same
		}
		kept[same].Paths = append(kept[same].Paths, denial.Paths...)
	}
	for i := range kept {
		kept[i].Paths = lists.DistinctBy(kept[i].Paths, Path.String)
	}
	return kept
}

// Override returns the policy with flags added. Unlike a merged policy, flags
// win: a grant replaces others of the same path, a variable that they set is no
// longer unset, and allow_network = false closes the network, hosts and ports too.
func (p Policy) Override(flags Policy) Policy {
	if flags.isZero() {
		return p
	}
	granted, set := map[string]bool{}, map[string]bool{}
	for _, grant := range flags.Grants {
		granted[grant.Path.String()] = true
	}
	for _, variable := range flags.Env {
		set[variable.Name] = true
	}
	unset := func(v EnvVar) bool {
		return slices.ContainsFunc(flags.UnsetEnv, func(n diag.Name) bool { return n.Text == v.Name })
	}
	return Combine(p.mapBodies(func(body *Policy) {
		body.Grants = slices.DeleteFunc(slices.Clone(body.Grants), func(g Grant) bool { return granted[g.Path.String()] })
		body.UnsetEnv = slices.DeleteFunc(slices.Clone(body.UnsetEnv), func(n diag.Name) bool { return set[n.Text] })
		body.Env = slices.DeleteFunc(slices.Clone(body.Env), unset)
		if !flags.AllowNetwork.Or(true) {
			body.AllowNetwork, body.AllowHosts, body.LoopbackPorts, body.ListenPorts = Switch{}, nil, nil, nil
			body.PublishPorts, body.PrivateHosts = nil, nil
			// Closing the network must not let pass_env hand over what a credential kept outside.
			body.UnsetEnv, body.Endpoints = append(body.UnsetEnv, body.CredentialVariables()...), nil
		}
	}), flags)
}

func strongerDefault(rule, other sysrule.Rule) sysrule.Rule {
	return lists.Either(systable.Outranks(other, rule) < 0, other, rule)
}
