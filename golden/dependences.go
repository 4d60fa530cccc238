package golden

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/policy"
)

// hereWord follows dependsWord for a fact that is true on the reference host only through a dependence.
// Without it, an entry could be added or removed unseen where a dependence gives the same one there.
const hereWord = "here"

// plainPreset matches the dependence that says only that a preset is used.
var plainPreset = regexp.MustCompile(`^(\w+ "[^"]*": )*use "\w+"$`)

func isOwnDependence(line string) bool { return !plainPreset.MatchString(line) }

// dependences returns the depends lines of a policy that has the given entries and presets.
func dependences(p cordonc.Portable, entries facts.Set, presets map[string]part) (facts.Set, error) {
	set := facts.Set{}
	for _, line := range p.Dependences {
		set[facts.Fact{When: policy.Condition{Platform: p.Host.OS}, Text: escape.Printable(line)}] = true
	}
	if slices.ContainsFunc(p.Dependences, isOwnDependence) {
		fixed, err := p.InEveryLaunch()
		if err != nil {
			return nil, err
		}
		varying := entries.Minus(facts.Of(fixed, p.Host))
		// Neither allows anything, and InEveryLaunch leaves them out.
		_, varying = varying.Cut("expect")
		_, varying = varying.Cut("working_dir")
		for _, preset := range presets {
			varying = varying.Minus(preset.Set)
		}
		maps.Copy(set, varying.Marked(hereWord))
	}
	absolute, err := absoluteInProject(p, entries)
	return facts.Union(set, absolute.Marked(absoluteWord)).Marked(dependsWord), err
}

// absoluteWord follows dependsWord for a path that is spelled out, and lies in the project on the reference host only.
const absoluteWord = "absolute"

// otherProject is a second place for the project, which no policy is expected to name.
const otherProject = "/other/@project"

func inOtherProject(root string) string {
	return otherProject + strings.TrimPrefix(root, host.ReferenceRoot)
}

// absoluteInProject returns the entries that spell out /project, which path.root also gives
// on the reference host. With them come those that give the same path by path.root.
func absoluteInProject(p cordonc.Portable, entries facts.Set) (facts.Set, error) {
	inProject := func(f facts.Fact) bool { return projectPath.MatchString(f.Text) }
	_, entries = entries.Cut(facts.PolicyFile)
	_, entries = entries.Cut(facts.Reserved)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(entries)), inProject) {
		return nil, nil
	}
	loaded, err := p.MovedTo(inOtherProject(p.Host.Root))
	if err != nil {
		return nil, err
	}
	moved, found := facts.Of(loaded.Policy, loaded.Host), facts.Set{}
	for fact := range moved {
		here := facts.Fact{When: fact.When, Text: strings.ReplaceAll(fact.Text, otherProject, host.ReferenceRoot)}
		if moved[here] && inProject(here) {
			found[fact] = true
		}
	}
	return found, nil
}

var projectPath = regexp.MustCompile(` "?` + host.ReferenceRoot + `(/| |$)`)

// Adding or removing a fact that starts with one of these allows nothing new, whatever else the policy says.
var (
	safeToAdd    = []string{"deny", "deny_write", "deny_hosts", "unset_env", "expect", facts.PolicyFile, facts.Reserved}
	safeToRemove = []string{"loopback_ports", "listen_ports", "publish_ports", "private_hosts", "pass_env", "mach_services", "accept_gaps", "expect"}
)

// mayWidenElsewhere reports whether a change could be wider in a launch that has other entries than the reference host's.
func mayWidenElsewhere(m meaning, before, after facts.Set) bool {
	depends, _ := m.parts[m.name].Cut(dependsWord)
	has := func(set facts.Set, match func(string) bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(f facts.Fact) bool { return match(f.Text) })
	}
	notIn := func(safe []string) func(string) bool {
		return func(text string) bool {
			first, _, _ := strings.Cut(text, " ")
			return !slices.Contains(safe, first)
		}
	}
	return has(depends, isOwnDependence) && (has(after.Minus(before), notIn(safeToAdd)) || has(before.Minus(after), notIn(safeToRemove)))
}
