package policy

import (
	"regexp/syntax"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// MaxComparisons bounds the work of setting a policy's entries against each other. A comparison is
// about the work of testing one name against one pattern. Counting them gives the same answer on every machine.
const MaxComparisons = 64_000_000

// What things cost, in comparisons.
const (
	// entryCost is that of resolving and judging an entry, and decisionCost that of deciding on one path.
	entryCost    = 256
	decisionCost = 128
	// nameCost is that of finding one more name that a mount gives a file.
	nameCost = 16
)

const manyMounts = "many mounts show this path, so mount a directory once, or name fewer paths inside it"

// Entries returns how many entries the policy has, without those of its branches.
func (p Policy) Entries() int {
	entries := len(p.Grants) + p.protections() + len(p.Env) + len(p.PassEnv) + len(p.UnsetEnv) +
		len(p.AllowHosts) + len(p.DenyHosts) + len(p.LoopbackPorts) + len(p.ListenPorts) +
		len(p.PublishPorts) + len(p.PrivateHosts) +
		len(p.MachServices) + len(p.AcceptGaps) + len(p.Sources) + len(p.Syscalls.Rules) + len(p.Expect) +
		len(p.Ask.Within) + len(p.Ask.Paths) + p.Code.entries()
	for _, e := range p.Endpoints {
		entries += 1 + len(e.Allow) + len(e.Deny) + len(e.Credentials)
	}
	return entries
}

// protections counts the entries that become rules. One of git_config becomes two.
func (p *Policy) protections() int {
	entries := len(p.DenyWrite) + 2*len(p.GitConfig)
	for _, denial := range p.Denials {
		entries += len(denial.Paths) + len(denial.Except)
	}
	return entries
}

// Cost returns about how many comparisons it takes to resolve and judge the policy.
func (r *Resolved) Cost() int {
	cost := r.comparisons + r.Policy.Entries()*entryCost
	for _, rule := range r.Policy.Syscalls.Rules {
		if strings.HasPrefix(rule.Name, "@") {
			cost += 16 * entryCost
		}
	}
	counted := map[*systable.Tree]bool{}
	// The baseline's own few cases are part of the fixed cost of any launch.
	for _, call := range r.Syscalls.Calls {
		if len(r.Policy.Syscalls.Rules) > 0 {
			cost += call.Size(counted) * nameCost
		}
	}
	return cost
}

// charge counts work, and refuses the policy at the entry that takes it over the limit.
func (r *resolver) charge(comparisons int, at diag.Range, hint string) bool {
	if r.overLimit() {
		return false
	}
	if r.comparisons += comparisons; r.overLimit() {
		r.diags.Add(diag.Errorf(at, "setting the policy's entries against each other takes more than the limit of %d comparisons", MaxComparisons).
			WithHint("%s", hint))
	}
	return !r.overLimit()
}

func (r *resolver) overLimit() bool { return r.comparisons > MaxComparisons }

// chargeLookups counts the work of looking up each path of the policy among its rules and mounts.
// That is in step with the paths, unless many rules or mounts apply to the same ones.
func (r *resolver) chargeLookups() bool {
	names := func(path string) int {
		if len(r.mountsOf) == 0 || path == "" {
			return 0
		}
		return len(r.Names(path))
	}
	for i := range r.Entries {
		if entry := &r.Entries[i]; entry.Origin != FromBaseline && (!r.chargeLookup(entry.Path, entry.At) || entry.Renames() && !r.chargeLookup(entry.Source, entry.At)) {
			return false
		}
	}
	for _, rule := range r.Rules {
		if !r.chargeLookup(rule.Anchor, rule.Entry.At) || !r.charge(names(rule.Anchor)*nameCost, rule.Entry.At, manyMounts) {
			return false
		}
	}
	for _, e := range r.Policy.Expect {
		start, rest, ok := (&resolver{Resolved: r.Resolved}).split(e.Subject)
		if !e.IsPath() || !ok {
			continue
		}
		path := "/" + strings.Join(append(start, rest...), "/")
		if !r.chargeLookup(path, e.Subject.At) || !r.charge(names(path)*decisionCost, e.Subject.At, manyMounts) ||
			!r.charge(len(r.AskRoots)+r.askSize*(1+len(path)/32), e.Subject.At, "each expectation meets each pattern of ask, so have fewer of either") {
			return false
		}
	}
	return true
}

// chargeLookup walks a path as [matcher.at] does, and pays for each step before it takes it.
func (r *resolver) chargeLookup(path string, at diag.Range) bool {
	const hint = `many patterns or groups apply to this path, so name directories, and write "*" and "**" less often`
	s := r.rules.enter(state{}, r.rules.root)
	reached := make([]*node, 0, 4)
	for name := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		if len(s.loops)+len(s.active) == 0 {
			break
		}
		cost := 0
		reached, name = reached[:0], r.rules.fold(name)
		for _, nodes := range [...][]*node{s.loops, s.active} {
			for _, n := range nodes {
				cost += 1 + len(n.shapes) + n.mostEdges
				reached = n.follow(name, reached)
			}
		}
		// Each node that is entered is sought in the state, and adds its rules to a copy of those matched.
		matched := len(s.matched)
		for _, n := range reached {
			matched += len(n.rules)
			cost += (len(s.loops) + len(reached) + matched) / 3
		}
		if !r.charge(cost, at, hint) {
			return false
		}
		s = r.rules.enterAll(s, name, reached)
	}
	// The matched rules are searched once for each deny that has an exception.
	searches := 1
	for _, rule := range s.matched {
		if rule.Effect == EffectExcept {
			searches++
		}
	}
	return r.charge(len(s.matched)*searches/2, at, hint)
}

// chargeAskPatterns counts the work of compiling the patterns of ask, which repetition can make large.
func (r *resolver) chargeAskPatterns() bool {
	for _, block := range r.Policy.Ask.Paths {
		size := len(block.Match)
		if strings.Contains(block.Match, "{") {
			// Validate has done both.
			parsed, _ := syntax.Parse(block.Match, syntax.Perl)
			program, _ := syntax.Compile(parsed.Simplify())
			size = len(program.Inst)
		}
		if r.askSize += size; !r.charge(size*decisionCost, block.At, "the patterns of ask are too large together, so repeat less with {...}") {
			return false
		}
	}
	return true
}

// chargeVariables counts the work of matching the names of variables against the patterns of unset_env.
func (r *resolver) chargeVariables() bool {
	var most int
	var at diag.Range
	byPrefix := map[string]int{}
	for _, pattern := range r.Policy.UnsetEnv {
		prefix, _, _ := strings.Cut(pattern.Text, "*")
		if byPrefix[prefix]++; byPrefix[prefix] > most {
			most, at = byPrefix[prefix], pattern.At
		}
	}
	names := len(r.Policy.Env) + len(r.Policy.PassEnv)
	return r.charge(2*most*names, at, "many patterns of unset_env start alike, so use fewer and wider ones")
}
