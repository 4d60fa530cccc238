package golden

import (
	"cmp"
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
	parts map[string]part
}

// part is one .policy golden. Its text stands for it wherever work on it is shared.
type part struct {
	facts.Set
	text string
}

func newPart(set facts.Set) part { return part{set, document(set.Lines())} }

// presets returns the NAME of the goldens of each preset that some facts use.
func presets(own facts.Set) (names []string) {
	for fact := range own {
		if name, isUse := strings.CutPrefix(fact.Text, useWord+" "); isUse {
			names = append(names, sharedMark+name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// share replaces the facts that come from presets by the presets' names. A preset counts as used
// where most of its facts are true; arguments and later entries can have changed the rest.
func (m meaning) share(all facts.Set, available map[string]part) {
	conditions := map[policy.Condition]bool{}
	for fact := range all {
		conditions[fact.When] = true
	}
	names := slices.Sorted(maps.Keys(available))
	// The largest first, so that one preset stands for those that it uses.
	slices.SortStableFunc(names, func(a, b string) int { return len(available[b].Set) - len(available[a].Set) })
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
	m.parts[m.name] = newPart(own)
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
	host   host.Host
	bodies map[string]policy.Policy
	baseline
}

// baseline is that of one system, for a policy that reaches no hosts and for one that does.
type baseline struct{ plain, network policy.Policy }

func referenceHost(system host.OS, arch host.Arch, root string) host.Host {
	h := host.Reference(system, arch)
	h.Root, h.Cwd = root, root
	return h
}

// readBaseline reads the facts for the host that [baselineFacts] writes them for.
func readBaseline(set facts.Set, system host.OS) (baseline, error) {
	h := host.Reference(system, host.AMD64)
	added, always := set.Cut(networkWord)
	_, always = always.Cut(builtinWord)
	plain, plainErr := always.Bodies(h)
	network, networkErr := facts.Union(always, added).Bodies(h)
	return baseline{plain[""], network[""]}, cmp.Or(plainErr, networkErr)
}

// on reads entries back, with the meaning's baseline.
func (r *renderer) on(m meaning, h host.Host, entries facts.Set) (onHost, error) {
	bodies, err := entries.Bodies(h)
	if err != nil {
		return onHost{}, err
	}
	shared := m.parts[baselineName]
	read, err := r.baselines.Get(baselineKey{shared.text, h.OS}, func() (baseline, error) { return readBaseline(shared.Set, h.OS) })
	return onHost{h, bodies, read}, err
}

func (o onHost) selected(program string) policy.Policy {
	if program == "" {
		return o.bodies[""]
	}
	return policy.Combine(o.bodies[""], o.bodies[program])
}

func (o onHost) resolve(selected policy.Policy, program string, search policy.Search) (*policy.Resolved, error) {
	options := policy.ResolveOptions{Selected: true, Program: program, Search: search, Baseline: o.plain}
	if enforce.NeedsCertificates(selected) {
		options.Baseline = o.network
	}
	resolved, problems := policy.Resolve(selected, o.host, options)
	return resolved, problems.Err()
}

// readMeaning returns what the stored goldens say of a policy.
func readMeaning(name, root string, stored map[string]string) (meaning, error) {
	m := meaning{name, root, map[string]part{}}
	for _, partName := range append(presets(parseFacts(stored[name+policyExtension])), baselineName, name) {
		text, exists := stored[partName+policyExtension]
		if !exists || !strings.HasPrefix(text, header) {
			return m, fmt.Errorf("%s is missing or damaged", partName+policyExtension)
		}
		m.parts[partName] = part{parseFacts(text), text}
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
