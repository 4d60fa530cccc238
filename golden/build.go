package golden

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// builder builds the goldens of many policies. It is safe for concurrent use.
type builder struct {
	cordonc.Builder
	// batch is the source of every policy, less its file.
	batch cordonc.Source
	renderer
	// presets holds their facts, by root and name.
	presets memo.Map[[2]string, part]
}

// built is one policy's goldens. It keeps only their text, which is far smaller than the meaning that can be read from it.
type built struct {
	policyFile string
	// name and root are those of its meaning.
	name, root string
	targets    []compile.Target
	// files has the text of each golden by its name, the shared ones too.
	files map[string]string
}

func (b *builder) build(ctx context.Context, policyFile string) (built, error) {
	name := nameOf(policyFile)
	if name == "" || strings.Contains(name, sharedMark) {
		return built{}, fmt.Errorf("%s cannot have goldens: it needs a name without %q, which marks the shared ones", policyFile, sharedMark)
	}
	source := b.batch
	source.Files = []string{policyFile}
	settings, err := source.Settings()
	if err != nil {
		return built{}, err
	}
	baseline, err := baselineFacts()
	if err != nil {
		return built{}, err
	}
	m := meaning{name: name, parts: map[string]part{baselineName: baseline}}
	chosen := descriptors(settings.GoldenTargets)

	all, available := facts.Set{}, map[string]part{}
	loaded := map[host.OS]cordonc.Portable{}
	for _, system := range facts.Systems {
		isTarget := slices.ContainsFunc(chosen, func(t targets.Descriptor) bool { return t.System == system })
		portable, err := b.LoadPortable(ctx, source, system, isTarget || len(chosen) == 0)
		if err != nil {
			return built{}, err
		}
		loaded[system], m.root = portable, portable.Host.Root
		for _, preset := range portable.Presets {
			available[preset] = b.presetFacts(preset, portable.Host.Root)
		}
		entries := facts.Of(portable.Policy, portable.Host)
		depends, err := dependences(portable, entries, available)
		if err != nil {
			return built{}, err
		}
		maps.Copy(all, facts.Union(depends, digestFacts(portable.Presets)))
		maps.Copy(all, entries)
	}
	m.share(all, available)
	files, err := b.render(m, chosen)
	if err != nil {
		return built{}, placed(err, loaded, chosen)
	}
	return built{policyFile, name, m.root, settings.GoldenTargets, files}, nil
}

func descriptors(names []compile.Target) []targets.Descriptor {
	return slices.DeleteFunc(targets.All(), func(t targets.Descriptor) bool { return !slices.Contains(names, t.Name) })
}

// placed finds an emitter's error again in the policy as it was written, because facts have no places.
func placed(err error, loaded map[host.OS]cordonc.Portable, chosen []targets.Descriptor) error {
	for _, target := range chosen {
		portable := loaded[target.System]
		for _, program := range append([]diag.Name{{}}, portable.Policy.Programs()...) {
			resolved, _ := portable.Resolve([]string{program.Text}, target.Search)
			_, problems := target.Readable(resolved, target.StandIn())
			if refusal := slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Gap }).Err(); refusal != nil {
				return refusal
			}
		}
	}
	return err
}

// presetFacts returns what a preset says with its default arguments. If it needs others, nothing of it is shared.
func (b *builder) presetFacts(name, root string) part {
	found, _ := b.presets.Get([2]string{root, name}, func() (part, error) {
		set := facts.Set{}
		for _, system := range facts.Systems {
			h := referenceHost(system, host.AMD64, root)
			loader := lang.NewLoader(lang.Options{Host: h})
			preset, err := loader.Preset(name, diag.Range{})
			if err != nil {
				return part{}, err
			}
			maps.Copy(set, facts.Of(policy.Combine(preset), h))
			maps.Copy(set, digestFacts(loader.PresetsUsed()))
		}
		return newPart(set), nil
	})
	return found
}

// baselineFacts returns what is true of a policy that says nothing.
var baselineFacts = sync.OnceValues(func() (part, error) {
	all := facts.Set{}
	for _, system := range facts.Systems {
		h := host.Reference(system, host.AMD64)
		loader := lang.NewLoader(lang.Options{Host: h})
		plain, plainErr := loader.Baseline(false)
		network, networkErr := loader.Baseline(true)
		empty, problems := policy.Resolve(policy.Policy{}, h, policy.ResolveOptions{Search: policy.SearchNothing})
		if err := cmp.Or(plainErr, networkErr, problems.Err()); err != nil {
			return part{}, err
		}
		grants := facts.Of(policy.Combine(plain), h)
		builtin := facts.Of(policy.Policy{PassEnv: empty.Environment.Pass, Env: empty.Environment.Set}, h)
		if system == host.Linux {
			filter, _ := seccomp.Readable(empty.Syscalls)
			for line := range strings.Lines(filter) {
				builtin[facts.Fact{When: policy.Condition{Platform: system}, Text: "filter " + strings.TrimSpace(line)}] = true
			}
		}
		all = facts.Union(all, grants, facts.Of(policy.Combine(network), h).Minus(grants).Marked(networkWord), builtin.Marked(builtinWord))
	}
	return newPart(all), nil
})
