package enforce

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// pin keeps path, and each directory between it and a writable mount, from being
// renamed. A protection follows its path, so a rename above it would leave the file unprotected.
func (m *mountPoint) pin(path string) {
	if !m.Writable || m.Op == BindDevice {
		return
	}
	for dir := range paths.Upward(path) {
		if dir == m.Path || m.pins[dir] {
			return
		}
		if m.pins == nil {
			m.pins = map[string]bool{}
		}
		m.pins[dir] = true
	}
}

// pinSources keeps the command from swapping the source of a mount for a link,
// which the next start from an emitted file would follow.
func (p *planner) pinSources() {
	// Each mount pins every name of its source but its own. After two mounts of one source all its names are pinned,
	// and going on would take quadratic time.
	visits := map[string]int{}
	for _, mount := range p.mounts {
		if mount.shown(mount.Path) == "" {
			continue
		}
		if visits[mount.Source]++; visits[mount.Source] > 2 {
			continue
		}
		for _, name := range p.Names(mount.Source) {
			if name != mount.Path && p.kindAtStart(mount.Source) != host.Missing {
				p.covering(name).pin(name)
			}
		}
	}
}

// steps returns the mounts in order, each followed by its pins.
func (p *planner) steps() (steps []Step) {
	const why = "keeps a protected path from being moved"
	for _, mount := range p.mounts {
		steps = append(steps, mount.Step)
		pins := slices.SortedFunc(maps.Keys(mount.pins), paths.Compare)
		if len(pins) == 0 {
			continue
		}
		// rename fails with EXDEV across mounts, so the grant is normally bound again on top of its pins. A second tmpfs
		// would be empty, and a second root would drop the mounts under the first, so there each pin is a real mount.
		if mount.Op == Tmpfs || mount.Path == "/" {
			for _, pin := range pins {
				steps = append(steps, Step{Op: mount.Op, Path: pin, Source: mount.shown(pin), Writable: true, Mode: ScratchMode, Why: why})
			}
			continue
		}
		for _, pin := range slices.Backward(pins) {
			op := Pin
			if !p.kindAtStart(mount.shown(pin)).IsDir() {
				op = HideFile
			}
			steps = append(steps, Step{Op: op, Path: pin, Covers: mount.shown(pin), Why: why})
		}
		again := mount.Step
		again.Covers, again.Builtin, again.Why = "", false, why
		steps = append(steps, again)
	}
	return steps
}

// FlatSteps returns the steps for an engine that makes no links, and takes only one mount for a path.
// It cannot repeat a bind to cover the pins inside it, so each pin becomes a writable bind of its own.
func (p *Plan) FlatSteps() []Step {
	flat := &Plan{Resolved: p.Resolved}
	boundAt := map[string]int{}
	for _, step := range p.Steps {
		if first, again := boundAt[step.Path]; again && step.Op == Bind {
			for i, pin := range flat.Steps[first+1:] {
				flat.Steps[first+1+i] = Step{Op: Bind, Path: pin.Path, Source: pin.Covers, Covers: pin.Covers, Writable: true, Why: pin.Why}
			}
			continue
		}
		if step.Op == Bind {
			boundAt[step.Path] = len(flat.Steps)
		}
		flat.Steps = append(flat.Steps, step)
	}
	return flat.StepsWithoutLinks()
}
