package cordonc

import (
	"context"
	"maps"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Portable is a policy as it loads on a system's reference host, which is what goldens record.
type Portable struct {
	*Loaded
	// Presets are those that it uses, directly or not.
	Presets []string
	// Dependences are lines that say how it depends on its launch, including the branches not taken here.
	Dependences []string
}

// LoadPortable loads a policy for a system's reference host. With lint, it refuses what [Build] would for any program.
func (b *Builder) LoadPortable(ctx context.Context, source Source, system host.OS, lint bool) (Portable, error) {
	h, err := HostFor(system, source, HostOptions{Portable: true})
	if err != nil {
		return Portable{}, err
	}
	loaded, err := Load(source, h)
	if err == nil {
		err = loaded.checkProgramsForGoldens()
	}
	if err == nil {
		err = loaded.CheckWritable()
	}
	if err != nil {
		return Portable{}, err
	}
	loaded.linters = &b.linters
	portable := Portable{Loaded: loaded, Presets: loaded.loader.PresetsUsed()}
	if portable.Dependences, err = loaded.loader.Dependences(); err != nil || !lint {
		return portable, err
	}
	var budget launchBudget
	byProgram := loaded.byProgram()
	for _, program := range slices.Sorted(maps.Keys(byProgram.branches)) {
		here := byProgram.launch(program)
		pending, err := here.begin(ctx, here.command, policy.SearchAll)
		if err == nil {
			pending.problems.Add(budget.spend(pending.Resolved, here.Policy.Branches)...)
			_, _, err = pending.Wait()
		}
		if err != nil {
			return Portable{}, err
		}
	}
	return portable, nil
}

// checkProgramsForGoldens leaves room for fewer programs than lint does, since each is compiled for every target.
func (l *Loaded) checkProgramsForGoldens() error {
	const targets, mostPrograms = 4, 250
	programs := l.Policy.Programs()
	if err := l.checkPrograms(); err != nil || len(programs) <= fewPrograms {
		return err
	}
	cost, _ := l.sharedCost()
	return limitPrograms(programs, max(targets*cost, policy.MaxComparisons/mostPrograms))
}

// MovedTo returns the policy as it loads if its directory is another.
func (p Portable) MovedTo(root string) (*Loaded, error) {
	options := p.loader.Options
	options.Host.Root, options.Host.Cwd = root, root
	return load(p.source, lang.NewLoader(options))
}

// InEveryLaunch returns the entries that do not depend on the launch, with stand-ins for the paths that do.
func (p Portable) InEveryLaunch() (policy.Policy, error) {
	fixed, err := p.assuming(lang.Assumptions{})
	if err != nil {
		return policy.Policy{}, err
	}
	entries := fixed.Policy
	entries.Sources, entries.Reserved = p.Policy.Sources, p.Policy.Reserved
	return entries, nil
}
