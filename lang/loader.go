// Package lang reads policy files into the IR, and prints the IR as a policy file.
//
// A [Loader] reads HCL, Cordon JSON and mayi's INI. Every entry keeps its place through
// modules, and all the problems of a policy are reported at once. Size, nesting
// and evaluation are bounded, so a file from anywhere is safe to load.
//
// Loading consults the host only for env(), path.* and the functions that find tools
// and repositories. Whether a path exists, and what it means, is for [policy.Resolve] to say.
package lang

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// Options says how to load.
type Options struct {
	// Host is the machine that the policy is for.
	Host host.Host
	// Vars set the variables of command-line policies and presets. The last of a name wins.
	Vars []Var
	// ReadFile returns the content of the file at an absolute path. Nil means the disk.
	ReadFile func(path string) ([]byte, error)
	// Unsaved has the text of the files that are open in an editor, by their real absolute paths. It is read in their place.
	Unsaved map[string][]byte
	// AllowUnsetVars lets a module be loaded on its own: what depends on a required
	// variable is left out. The result is fit for lint, and never for enforcing.
	AllowUnsetVars bool
	// AllowUnknownVars lets Vars be shared by policies that each declare only some of them.
	AllowUnknownVars bool
	// Indirect says that a setting named the files, and not the user. They are then read as warily as modules.
	Indirect bool
	// NamedAt is the place of that setting. With it a file can be an address, whose lock lies beside the settings.
	NamedAt diag.Range
	// Roots, if set, stand for path.root in place of a file's own directory: the file is loaded for each, and merged.
	Roots []string
	// EvalSymlinks resolves the links in a directory of files that ReadFile reads. Nil means those on the disk.
	EvalSymlinks func(dir string) (string, error)
	// TraceUses records what [Loader.UsesLeadingTo] needs.
	TraceUses bool
	// WithholdKeys has the presets of agents make a credential of an API key that the caller has set. Only a run can enforce that.
	WithholdKeys bool
}

// Var is a variable given on the command line.
type Var struct {
	Name, Value string
	At          diag.Range
}

// Declaration is a variable or local of a user's file.
type Declaration struct {
	// Local is false for a variable.
	Local bool
	Name  string
	At    diag.Range
	// Used reports whether any expression of the file refers to it.
	Used bool
}

// Loader loads the policies of one command. It is not safe for concurrent use.
type Loader struct {
	Options
	language language
	// sources holds each file that was read, by absolute path or preset label.
	sources map[string]*source
	files   []*source
	// locks has the lock file of each directory that names a shared module.
	locks map[string]*lockfile.Lock
	// moduleUses has each way into a file, apart from the baseline.
	moduleUses []moduleUse
	// withheld has the real name of each file whose errors must not be shown, by the name that messages use.
	withheld map[string]string
	// firstDir is the directory of the first command-line policy, on this machine.
	firstDir   string
	rootsInUse map[string]bool
	settable   map[string]bool
	warnings   diag.List
	// unread records that some file's variables are not known.
	unread bool
	// incomplete records that some entry was left out, under AllowUnsetVars.
	incomplete bool
	conditions []policy.Condition
	totalSteps int
	trace      envTrace
	// copies and uses are filled under TraceUses.
	copies map[instance]*source
	uses   map[*diag.File][]use
	routes map[route][]diag.Range
	// repeats has the calls of File and Preset so far, to be made again on another loader.
	repeats []func(*Loader) (policy.Policy, error)
	// computesProfile records that the name of a seccomp profile is not a literal.
	computesProfile bool
	// presetVariables have been evaluated, and changed is set if the loader comes from [Loader.With].
	presetVariables []PresetVariable
	changed         PresetVariable
	// assumed is nil unless the loader comes from [Loader.Assuming].
	assumed *assumed
}

const baselinePreset = "system"

var sharedLanguage = sync.OnceValue(newLanguage)

// NewLoader returns a loader that has read nothing yet.
func NewLoader(options Options) *Loader {
	parsedPresets.Prefetch(baselinePreset, presetParser(baselinePreset))
	return newLoader(options, sharedLanguage())
}

func newLoader(options Options, language language) *Loader {
	return &Loader{
		Options: options, language: language, sources: map[string]*source{}, settable: map[string]bool{}, withheld: map[string]string{},
		copies: map[instance]*source{}, uses: map[*diag.File][]use{}, routes: map[route][]diag.Range{},
		rootsInUse: map[string]bool{}, locks: map[string]*lockfile.Lock{},
	}
}

// again returns a new loader that has the files which this one has read.
func (l *Loader) again(options Options) *Loader {
	other := NewLoader(options)
	other.sources, other.withheld, other.locks, other.firstDir = maps.Clone(l.sources), maps.Clone(l.withheld), maps.Clone(l.locks), l.firstDir
	return other
}

// File loads a command-line policy: Cordon JSON if its name ends in ".json", mayi's
// format if in ".ini", and otherwise HCL. If the policy is invalid, the error is a [diag.List].
func (l *Loader) File(path string) (policy.Policy, error) {
	l.repeats = append(l.repeats, func(other *Loader) (policy.Policy, error) { return other.File(path) })
	src, named, err := l.openNamed(path)
	if err != nil {
		l.unread = true
		return policy.Policy{}, err
	}
	instantiate := func(ld *load) policy.Policy {
		ld.noteLinks(named, src.File)
		return ld.instantiate(src, call{commandLine: true})
	}
	if len(l.Roots) == 0 {
		loaded, err := l.load(src.dir, instantiate)
		if err != nil && !l.Indirect {
			err = pointingToImport(src, err)
		}
		return loaded, err
	}
	each := make([]policy.Policy, len(l.Roots))
	for i, root := range l.Roots {
		if each[i], err = l.load(root, instantiate); err != nil {
			return policy.Policy{}, err
		}
	}
	return policy.Merge(each...), nil
}

// openNamed opens what [Loader.File] is given, and returns the path that leads to it or to its lock.
func (l *Loader) openNamed(path string) (src *source, named filePath, err error) {
	if l.NamedAt.File != nil && remote.IsAddress(path) {
		named = l.locate(l.workingDir(), l.NamedAt.Filename())
		if src, err = l.openShared(path, &source{File: l.NamedAt.File, localDir: filepath.Dir(named.located)}, l.NamedAt); err != nil {
			err = diag.List{sharedProblem("ceiling", l.NamedAt, err)}
		}
		return src, named, err
	}
	named = l.locate(l.workingDir(), path)
	if src, err = l.open(path, named.located, l.Indirect); err != nil {
		err = fmt.Errorf("cannot read %s: %w", escape.Printable(path), policyfile.Cause(err))
	}
	return src, named, err
}

// RootsInUse returns, sorted, path.root of each command-line policy and preset that is not empty.
func (l *Loader) RootsInUse() []string { return slices.Sorted(maps.Keys(l.rootsInUse)) }

// Preset loads a preset that the command line names at the given place.
func (l *Loader) Preset(name string, at diag.Range) (policy.Policy, error) {
	l.repeats = append(l.repeats, func(other *Loader) (policy.Policy, error) { return other.Preset(name, at) })
	return l.load(l.Host.Cwd, func(ld *load) policy.Policy {
		return ld.instantiate(ld.preset(name, at), call{at: at, commandLine: true})
	})
}

// Baseline loads the system preset as the baseline, with the blocks of every platform.
func (l *Loader) Baseline(network bool) (policy.Policy, error) {
	return l.load(l.Host.Cwd, func(ld *load) policy.Policy {
		ld.presetOrigin = policy.FromBaseline
		arguments := map[string]argument{"network": {value: value{Value: cty.BoolVal(network)}}}
		return ld.instantiate(ld.preset(baselinePreset, diag.Range{}), call{arguments: arguments})
	})
}

// Finish returns the warnings so far, and an error for each of Vars that nothing declares.
func (l *Loader) Finish() diag.List {
	l.maskSecrets()
	found := slices.Clone(l.warnings)
	for _, v := range l.Vars {
		if !l.settable[v.Name] && !l.unread && !l.AllowUnknownVars {
			found.Add(diag.Errorf(v.At, "no policy on the command line declares the variable %q", v.Name).
				Suggesting(v.Name, slices.Sorted(maps.Keys(l.settable))))
		}
	}
	return found.Sorted()
}

// Files returns the user's files in the order they were read, valid or not. Presets are left out.
func (l *Loader) Files() []*diag.File {
	files := make([]*diag.File, len(l.files))
	for i, src := range l.files {
		files[i] = src.File
	}
	return files
}

// Source returns the entry of [policy.Policy.Sources] for a file of this machine, or none if it is not on the host.
func (l *Loader) Source(name string) []policy.Path {
	return l.sourceEntry(l.locate(l.workingDir(), name), &diag.File{Name: name})
}

// sourceEntry keeps the links in a path, as a command that replaced one would choose the file.
func (l *Loader) sourceEntry(named filePath, file *diag.File) []policy.Path {
	localDir := filepath.Dir(named.located)
	dir := l.onHost(localDir)
	if dir == "" || !l.filesAreOnHost() || isDescriptorDir(localDir) {
		return nil
	}
	entry := policy.Path{Text: path.Join(dir, filepath.Base(named.located)), At: diag.Range{File: file}}
	if l.Host.Local && named.hasLinks() {
		entry.Text = filepath.ToSlash(named.spelled)
	}
	return []policy.Path{entry}
}

// noteLinks protects the way to a file, if that leads through a link to a directory.
func (ld *load) noteLinks(named filePath, file *diag.File) {
	if ld.Host.Local && named.hasLinks() {
		ld.linked = append(ld.linked, ld.sourceEntry(named, file)...)
	}
}

// Declarations returns the variables and locals of [Loader.Files], apart from those of shared modules.
func (l *Loader) Declarations() (all []Declaration) {
	for _, src := range l.files {
		if src.shared == nil {
			all = append(all, src.usage()...)
		}
	}
	return all
}

// Declares reports whether an entry of Vars with this name would be used.
func (l *Loader) Declares(name string) bool { return l.settable[name] }

// Conditions returns those of the platform and program blocks in [Loader.Files].
func (l *Loader) Conditions() []policy.Condition { return l.conditions }

// Incomplete reports whether some entry was left out because a variable has no value.
func (l *Loader) Incomplete() bool { return l.incomplete }

// load is the state of loading one command-line policy and all that it uses.
type load struct {
	*Loader
	budget
	// root is path.root.
	root string
	// machine is the host as this load first finds it, and surveyed what [scope.survey] has made of that.
	machine  host.Host
	surveyed *survey

	presetOrigin policy.Origin
	// chain holds the files that are being loaded, outermost first.
	chain     []*source
	instances map[instance]policy.Policy
	// linked are the files that were named through links, as they were named.
	linked   []policy.Path
	problems diag.List
	reported map[problemKey]bool
	// partial records that an entry was left out because its value is not known.
	partial  bool
	askPaths int
	// muted is above zero while errors do not count.
	muted int
	// effects counts what [scope.evalOnce] cannot repeat: reading the launch, failing, and working out a variable or local.
	effects int
	// metUnknown records that some value could not be worked out.
	metUnknown bool
}

type problemKey struct {
	at      diag.Range
	message string
}

// abortLoad is the panic that ends a load. HCL's evaluator has no other way to be interrupted.
type abortLoad struct{}

func (l *Loader) load(root string, run func(*load) policy.Policy) (loaded policy.Policy, err error) {
	ld := &load{
		Loader: l, root: root, machine: l.Host, presetOrigin: policy.FromPreset,
		instances: map[instance]policy.Policy{}, reported: map[problemKey]bool{},
	}
	ld.machine.Files = policy.Snapshot(l.Host.Files)
	if l.assumed != nil {
		ld.steps = -extraAssumedSteps
	}
	start := ld.steps
	defer func() {
		l.totalSteps += ld.steps - start
		if thrown := recover(); thrown != nil && thrown != (abortLoad{}) {
			panic(thrown)
		}
		if err = policyfile.Withhold(ld.problems, l.withheldHint).Err(); err != nil {
			loaded = policy.Policy{}
		}
	}()
	loaded = run(ld)
	if ld.presetOrigin != policy.FromBaseline && loaded.Entries()+len(loaded.Branches) > len(loaded.Sources) {
		l.rootsInUse[root] = true
	}
	loaded.Sources = slices.Concat(loaded.Sources, ld.linked)
	if ld.partial {
		l.incomplete = true
		// It may lie in a grant that was left out.
		loaded.WorkingDir = policy.Path{}
		for i := range loaded.Branches {
			loaded.Branches[i].Body.WorkingDir = policy.Path{}
		}
	}
	return loaded, nil
}

// report records errors, each once however often a loop or module meets it.
func (ld *load) report(problems ...diag.Diagnostic) {
	ld.effects += len(problems)
	for _, problem := range problems {
		key := problemKey{problem.At, problem.Message}
		if ld.reported[key] || ld.muted > 0 {
			continue
		}
		if len(ld.problems) == policyfile.MaxProblems {
			ld.stop(diag.Errorf(problem.At, "stopped at the limit of %d errors", policyfile.MaxProblems))
		}
		ld.reported[key] = true
		ld.problems.Add(problem)
	}
}

// stop records an error and ends the load.
func (ld *load) stop(problem diag.Diagnostic) {
	ld.problems.Add(problem)
	panic(abortLoad{})
}

// suggest reports a problem with a name, pointing to the closest of the known ones.
func (ld *load) suggest(problem diag.Diagnostic, name string, known []string) {
	const longest = 64
	for _, candidate := range known {
		ld.spend(problem.At, 1+len(candidate))
	}
	ld.report(problem.Suggesting(name[:min(len(name), longest)], known))
}
