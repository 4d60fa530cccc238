package golden

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/policy"
)

// The words that start those lines of a .policy golden which are not entries of a policy.
const (
	// useWord stands for the facts of a preset, and withoutWord takes one of them back.
	useWord, withoutWord = "use", "without"
	// networkWord marks what the baseline adds for a policy that reaches hosts.
	networkWord = "with_network"
	// dependsWord marks a dependence on the launch, and builtinWord what cordonc enforces unasked.
	dependsWord, builtinWord = "depends", "builtin"
)

// baselineName is the NAME of the goldens that all policies share.
const baselineName = sharedMark + "baseline"

// meaning is the content of a policy's .policy golden, and of the shared ones that it refers to, by NAME.
// The goldens of the targets are made from it alone.
type meaning struct {
	name string
	// root is the policy's directory on the reference host.
	root  string
	parts map[string]facts.Set
}

// presets returns the NAME of the goldens of each preset that some facts use.
func presets(own facts.Set) (names []string) {
	uses, _ := own.Cut(useWord)
	for use := range uses {
		names = append(names, sharedMark+use.Text)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// share replaces the facts that come from presets by the presets' names. A preset counts as used
// where most of its facts hold; arguments and later entries can have changed the rest.
func (m meaning) share(all facts.Set, available map[string]facts.Set) {
	conditions := map[policy.Condition]bool{}
	for fact := range all {
		conditions[fact.When] = true
	}
	names := slices.Sorted(maps.Keys(available))
	// The largest first, so that one preset stands for those that it uses.
	slices.SortStableFunc(names, func(a, b string) int { return len(available[b]) - len(available[a]) })
	own := maps.Clone(all)
	for _, name := range names {
		digests, entries := available[name].Cut(digestWord)
		for when := range conditions {
			brought := entries.Under(when)
			lacking := brought.Minus(all)
			if 2*len(lacking) >= len(brought) || len(brought.Minus(own)) == len(brought) {
				continue
			}
			m.parts[sharedMark+name] = available[name]
			own[facts.Fact{When: when, Text: useWord + " " + name}] = true
			maps.Copy(own, lacking.Marked(withoutWord))
			for fact := range facts.Union(brought, digests.Marked(digestWord)) {
				delete(own, fact)
			}
		}
	}
	m.parts[m.name] = own
}

// entries undoes [meaning.share].
func (m meaning) entries() facts.Set {
	uses, own := m.parts[m.name].Cut(useWord)
	without, own := own.Cut(withoutWord)
	_, own = own.Cut(dependsWord)
	for use := range uses {
		maps.Copy(own, m.parts[sharedMark+use.Text].Under(use.When).Minus(without))
	}
	_, own = own.Cut(digestWord)
	return own
}

// onHost is a policy, by program, with the baseline that it had.
type onHost struct {
	host              host.Host
	bodies            map[string]policy.Policy
	baseline, network policy.Policy
}

func referenceHost(system host.OS, arch host.Arch, root string) host.Host {
	h := host.Reference(system, arch)
	h.Root, h.Cwd = root, root
	return h
}

// on reads entries back, with the meaning's baseline.
func (m meaning) on(h host.Host, entries facts.Set) (onHost, error) {
	network, baseline := m.parts[baselineName].Cut(networkWord)
	_, baseline = baseline.Cut(builtinWord)
	var read [3]map[string]policy.Policy
	for i, set := range []facts.Set{entries, baseline, facts.Union(baseline, network)} {
		var err error
		if read[i], err = set.Bodies(h); err != nil {
			return onHost{}, err
		}
	}
	return onHost{h, read[0], read[1][""], read[2][""]}, nil
}

func (o onHost) selected(program string) policy.Policy {
	if program == "" {
		return o.bodies[""]
	}
	return policy.Combine(o.bodies[""], o.bodies[program])
}

func (o onHost) resolve(selected policy.Policy, program string, search policy.Search) (*policy.Resolved, error) {
	options := policy.ResolveOptions{Selected: true, Program: program, Search: search, Baseline: o.baseline}
	if enforce.NeedsCertificates(selected) {
		options.Baseline = o.network
	}
	resolved, problems := policy.Resolve(selected, o.host, options)
	return resolved, problems.Err()
}

// readMeaning returns what the stored goldens say of a policy.
func readMeaning(name, root string, stored map[string]string) (meaning, error) {
	m := meaning{name, root, map[string]facts.Set{name: parseFacts(stored[name+policyExtension])}}
	for _, part := range append(presets(m.parts[name]), baselineName, name) {
		text, exists := stored[part+policyExtension]
		if !exists || !strings.HasPrefix(text, header) {
			return m, fmt.Errorf("%s is missing or damaged", part+policyExtension)
		}
		m.parts[part] = parseFacts(text)
	}
	return m, nil
}

func parseFacts(text string) facts.Set {
	set := facts.Set{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); line != "" && line[0] != '#' {
			set.Add(line)
		}
	}
	return set
}
