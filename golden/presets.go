package golden

import (
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/lang"
)

// digestWord starts a line with a preset's name and the digest of its text, which stands for what it does on other hosts.
const digestWord = "preset_digest"

var presetDigests = sync.OnceValue(func() map[string]string {
	digests := map[string]string{}
	for _, preset := range lang.Presets() {
		digests[preset.Name] = preset.Digest()
	}
	return digests
})

// digestFacts are shared as a preset's other facts are.
func digestFacts(presets []string) facts.Set {
	set := facts.Set{}
	for _, name := range presets {
		set.Add(digestWord + " " + name + " " + presetDigests()[name])
	}
	return set
}

func (m meaning) digests() map[string]string {
	digests := map[string]string{}
	for _, part := range m.parts {
		for fact := range part.Set {
			if rest, isDigest := strings.CutPrefix(fact.Text, digestWord+" "); isDigest {
				name, digest, _ := strings.Cut(rest, " ")
				digests[name] = digest
			}
		}
	}
	return digests
}

// rewrittenPresets returns, sorted, those that both meanings use in different versions.
func rewrittenPresets(before, after meaning) (names []string) {
	was := before.digests()
	for name, digest := range after.digests() {
		if was[name] != "" && was[name] != digest {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
