package golden

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/policy"
)

// evalProgram is the program for which eval grants the root of a JavaScript block.
const evalProgram = string(policy.JavaScript)

func undecided(message string) cordonc.Change {
	return cordonc.Change{Change: policy.Change{Direction: policy.Wider, Message: message, Undecided: true}}
}

// judgement is how a policy's goldens differ from the stored ones.
type judgement struct {
	changes cordonc.Changes
	// unexplained has the goldens whose stored text is not what their stored policy compiles to.
	unexplained map[string]bool
}

// judge compares the meaning of a policy with the stored one. That accounts for a difference in a
// target's golden only if the stored meaning still compiles to the stored text.
func (b *builder) judge(now built, stored map[string]string) judgement {
	if _, exists := stored[now.name+policyExtension]; !exists {
		return judgement{changes: cordonc.Changes{{Change: policy.Change{Direction: policy.Wider, Message: "is new, with no golden to compare with"}}}}
	}
	before, err := readMeaning(now.name, now.root, stored)
	after, _ := readMeaning(now.name, now.root, now.files) // It has just been written.
	var changes cordonc.Changes
	var again map[string]string
	if err == nil {
		changes, err = b.compareMeanings(before, after)
	}
	if err == nil {
		again, err = b.render(before, descriptors(now.targets))
	}
	if err != nil {
		return judgement{changes: cordonc.Changes{undecided("has no stored meaning to compare with: " + err.Error())}}
	}
	j := judgement{changes, map[string]bool{}}
	for name, text := range now.files {
		j.unexplained[name] = filepath.Ext(name) != policyExtension && unixLines(text) != stored[name] && unixLines(again[name]) != stored[name]
	}
	return j
}

// comparisonHosts differ in all that could make two entries the same on one of them only.
func comparisonHosts(root string) []host.Host {
	other := referenceHost(host.Linux, host.ARM64, inOtherProject(root))
	other.Home = "/other" + other.Home
	return []host.Host{referenceHost(host.Linux, host.AMD64, root), referenceHost(host.Darwin, host.AMD64, root), other}
}

// compareMeanings is [policy.Diff] on each platform, for each program.
func (b *builder) compareMeanings(before, after meaning) (changes cordonc.Changes, err error) {
	for _, opaque := range []struct{ part, word, message string }{
		{after.name, dependsWord, "depends on its launch in another way"},
		{baselineName, builtinWord, "has other rules built into cordonc"},
	} {
		from, _ := before.parts[opaque.part].Cut(opaque.word)
		to, _ := after.parts[opaque.part].Cut(opaque.word)
		if !maps.Equal(from, to) {
			changes = append(changes, undecided(opaque.message))
		}
	}
	for _, name := range rewrittenPresets(before, after) {
		changes = append(changes, undecided("has another version of the preset "+name+", which may allow more on other machines"))
	}
	entries := [2]facts.Set{before.entries(), after.entries()}
	// Diff leaves out the protection of the policy's own files.
	for _, word := range []string{facts.PolicyFile, facts.Reserved} {
		lost, _ := entries[0].Minus(entries[1]).Cut(word)
		for _, line := range lost.Lines() {
			changes = append(changes, undecided("no longer keeps read-only: "+line))
		}
	}
	hosts, cost := comparisonHosts(after.root), 0
	position := map[string]int{}
	for _, h := range hosts {
		from, fromErr := b.on(before, h, entries[0])
		to, toErr := b.on(after, h, entries[1])
		if err := errors.Join(fromErr, toErr); err != nil {
			return nil, err
		}
		programs := slices.Concat(slices.Collect(maps.Keys(from.bodies)), slices.Collect(maps.Keys(to.bodies)))
		if from.selected(evalProgram).Code.JavaScript.Roots != nil || to.selected(evalProgram).Code.JavaScript.Roots != nil {
			programs = append(programs, evalProgram)
		}
		slices.Sort(programs)
		// What the other Linux host spells differently is news only if nothing is wider so far.
		onlyWider := h.Arch == host.ARM64
		if onlyWider && changes.Wider() {
			break
		}
		for _, program := range slices.Compact(programs) {
			var resolved [2]*policy.Resolved
			for i, side := range []onHost{from, to} {
				selected := side.selected(program)
				if program == evalProgram {
					selected = enforce.WithScriptRoot(selected, "")
				}
				if resolved[i], err = side.resolve(selected, program, policy.SearchNothing); err != nil {
					return nil, err
				}
				if cost += resolved[i].Cost(); cost > 8*len(hosts)*policy.MaxComparisons {
					return nil, errors.New("it is too large")
				}
			}
			for _, change := range lists.Either(onlyWider, policy.Widenings, policy.Diff)(resolved[0], resolved[1]) {
				i, known := position[change.Message]
				if !known {
					i, position[change.Message] = len(changes), len(changes)
					changes = append(changes, cordonc.Change{Change: change, Platform: h.OS, Programs: []string{}})
				}
				changes[i].AlsoIn(policy.Condition{Platform: h.OS, Program: program})
			}
		}
	}
	if !changes.Wider() && mayWidenElsewhere(after, entries[0], entries[1]) {
		changes = append(changes, undecided("may allow more in another launch, for which diff can tell"))
	}
	slices.SortStableFunc(changes, func(a, b cordonc.Change) int { return a.Compare(b.Change) })
	return changes, nil
}
