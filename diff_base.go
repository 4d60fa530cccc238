package cordonc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/git/gitrev"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// FileStatus says what has become of a file.
type FileStatus string

// The statuses. An added policy is compared with the empty one, and a removed one with nothing.
const (
	Kept    FileStatus = "kept"
	Added   FileStatus = "added"
	Removed FileStatus = "removed"
	Renamed FileStatus = "renamed"
)

// Comparison is how one policy, ceiling or file of settings has changed.
type Comparison struct {
	File string
	// Former is the name of the old policy, if that is another.
	Former  string
	Status  FileStatus
	Changes Changes
}

// DiffBase compares each policy at or under paths with itself at a revision of its git repository, where it
// has the modules of that revision, and then their settings and ceilings. No path means the current directory.
func DiffBase(ctx context.Context, revision string, paths []string, vars []lang.Var) ([]Comparison, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	b, err := newBatch(vars)
	if err != nil {
		return nil, err
	}
	base, err := gitrev.Open(ctx, nearestDir(paths[0]), revision)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	past := policyfile.Past{Revision: base}
	d := newBaseDiff(b, vars, lockfile.Files{ReadFile: past.ReadFile, EvalSymlinks: past.EvalSymlinks})
	d.then.Past = &past
	if d.survey, err = past.Survey(paths); err != nil {
		return nil, err
	}
	if err := errors.Join(d.policies(), b.finish()); err != nil {
		return nil, err
	}
	for _, dir := range d.survey.Unreadable {
		d.report(dir, doubt("the submodule has changed and is not checked out, so its policies cannot be read"))
	}
	if err := d.allSettings(); err != nil {
		return nil, err
	}
	if len(d.comparisons) == 0 && len(d.now.Above(nearestDir(paths[0]))) == 0 {
		return nil, errors.New("found no policy.hcl, cordon.hcl or *.cordon.hcl; name the files to compare")
	}
	return d.widerFirst(), nil
}

func (d *baseDiff) widerFirst() []Comparison {
	for _, c := range d.comparisons {
		slices.SortStableFunc(c.Changes, func(a, b Change) int { return a.Compare(b.Change) })
	}
	return d.comparisons
}

// nearestDir returns the path if it is a directory, or else the nearest one above it.
func nearestDir(path string) string {
	for {
		if info, err := os.Stat(path); err == nil && info.IsDir() || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

// baseDiff is the state of one [DiffBase].
type baseDiff struct {
	*batch
	vars []lang.Var
	// past reads the files as they were.
	past        lockfile.Files
	survey      *policyfile.Survey
	then, now   config.Tree
	comparisons []Comparison
	// used has the real names of the files that today's policies read. The batch's mutex guards it.
	used map[string]bool
	// reported keeps a change of settings from being given for each directory.
	reported map[string]bool
}

func newBaseDiff(b *batch, vars []lang.Var, past lockfile.Files) *baseDiff {
	d := &baseDiff{batch: b, vars: vars, past: past, used: map[string]bool{}, reported: map[string]bool{}}
	d.then.Vendored = past
	return d
}

func doubt(message string) Change {
	return Change{Change: policy.Change{Direction: policy.Wider, Field: "policy", Message: message, Capability: message, Undecided: true}}
}

// recorded is a source that keeps the text of what it has read.
type recorded struct {
	Source
	texts map[string][]byte
}

func (r recorded) equal(other recorded) bool {
	return maps.EqualFunc(r.texts, other.texts, bytes.Equal)
}

// sources returns a file at the revision, and one in the work tree.
func (d *baseDiff) sources(oldFile, newFile string, vars []lang.Var) (before, after recorded) {
	record := func(file string, read func(string) ([]byte, error)) recorded {
		texts := map[string][]byte{}
		return recorded{Source{Files: []string{file}, Vars: vars, ReadFile: func(path string) (text []byte, err error) {
			texts[path], err = read(path)
			return texts[path], err
		}}, texts}
	}
	before = record(oldFile, d.past.ReadFile)
	before.evalSymlinks = d.past.EvalSymlinks
	return before, record(newFile, policyfile.ReadRegular)
}

func (d *baseDiff) policies() error {
	all := d.survey.Policies
	d.comparisons = make([]Comparison, len(all))
	errs := make([]error, len(all))
	parallel.Each("comparing", len(all), func(i int) { d.comparisons[i], errs[i] = d.policy(all[i]) })
	var problems diag.List
	for i := range all {
		// Only now is it known which files are in use as modules, and so cannot be a removed policy's successor.
		if all[i].New == "" {
			for _, ceiling := range d.now.Above(nearestDir(all[i].Old)).Ceilings() {
				d.markUsed(ceiling.Text)
			}
			all[i].New = d.survey.Successor(all[i].Old, d.isUnusedPolicy)
			all[i].Lost = all[i].New != ""
			d.comparisons[i], errs[i] = d.policy(all[i])
		}
		if list, refused := errors.AsType[diag.List](errs[i]); refused {
			problems.Add(list...)
		} else if errs[i] != nil {
			return errs[i]
		}
	}
	return problems.Err()
}

func (d *baseDiff) markUsed(file string) {
	name := paths.RealAbs(file)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.used[name] = true
}

// isUnusedPolicy reports whether a file is a policy that says something, and that no other reads.
func (d *baseDiff) isUnusedPolicy(name string) bool {
	source := Source{Files: []string{name}, ReadFile: policyfile.ReadRegular}
	h, err := analysisHost(d.local, source)
	if err != nil || d.used[paths.RealAbs(name)] {
		return false
	}
	loaded, err := load(source, lang.NewLoader(lang.Options{Host: h, Indirect: true, AllowUnsetVars: true}))
	if err != nil {
		return false
	}
	changes, err := compareWithEmpty(loaded)
	return err != nil || len(changes) > 0 || loaded.loader.Incomplete()
}

func compareWithEmpty(after *Loaded) (Changes, error) {
	empty, err := load(Source{common: after.source.common}, lang.NewLoader(lang.Options{Host: after.Host}))
	if err != nil {
		return nil, err
	}
	return compare(empty, after)
}

func (d *baseDiff) policy(v policyfile.Versions) (c Comparison, err error) {
	c = Comparison{File: cmp.Or(v.New, v.Old), Status: Kept}
	switch {
	case v.New == "":
		c.Status = Removed
		return c, nil
	case v.Old == "":
		c.Status = Added
	case v.Old != v.New:
		c.Status, c.Former = Renamed, v.Old
	}
	if !v.Lost {
		c.Changes, err = d.changes(v)
		return c, err
	}
	reason := fmt.Sprintf("%s is gone, and a search for policies does not find %s, so lint, golden and diff pass it by", v.Old, v.New)
	if v.Old == v.New {
		reason = "a link keeps a search for policies from finding it, so lint, golden and diff pass it by"
	}
	changes, _ := d.changes(v) // It is wider already, and may be any file.
	c.Changes = append(Changes{{Change: policy.Change{Direction: policy.Wider, Field: "policy", Message: reason}}}, changes...)
	return c, nil
}

func (d *baseDiff) changes(v policyfile.Versions) (changes Changes, err error) {
	former, present := d.sources(v.Old, v.New, d.vars)
	after, err := d.load(present.Source, true)
	if err != nil {
		return nil, err
	}
	for path := range present.texts {
		d.markUsed(path)
	}
	var before *Loaded
	if v.Old != "" {
		before, err = d.load(former.Source, true)
	}
	switch problems, refused := errors.AsType[diag.List](err); {
	case refused:
		changes = Changes{doubt(fmt.Sprintf("is compared with the empty policy, because the old one is not valid: %s: %s", problems[0].At, problems[0].Message))}
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, gitrev.ErrSubmodule):
		changes = Changes{doubt(fmt.Sprintf("is compared with the empty policy, because at the revision cordonc %v", err))}
	case err != nil:
		return nil, err
	case before != nil && d.unchanged(before, after, former.equal(present)):
		return nil, nil
	}
	if after.loader.Incomplete() || before != nil && before.loader.Incomplete() {
		changes = append(changes, doubt("is compared only in part, because a variable has no value: pass --var"))
	}
	if before == nil {
		more, err := compareWithEmpty(after)
		return append(changes, more...), err
	}
	for _, ignore := range config.NewIgnores(before.loader.Files(), after.loader.Files()) {
		changes = append(changes, Change{Change: ignore})
	}
	more, err := compare(before, after)
	return append(more, changes...), err
}

// report adds a change to the comparison of a file, unless it is there.
func (d *baseDiff) report(file string, change Change) {
	key := fmt.Sprintf("%q", []string{file, change.String(), change.Before.String(), change.After.String()})
	if d.reported[key] {
		return
	}
	d.reported[key] = true
	i := slices.IndexFunc(d.comparisons, func(c Comparison) bool { return c.File == file })
	if i < 0 {
		i, d.comparisons = len(d.comparisons), append(d.comparisons, Comparison{File: file, Status: Kept})
		if _, err := os.Lstat(file); err != nil {
			d.comparisons[i].Status = Removed
		} else if _, err := d.past.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
			d.comparisons[i].Status = Added
		}
	}
	d.comparisons[i].Changes = append(d.comparisons[i].Changes, change)
}

// allSettings compares the settings of each policy, and of each directory that has or had its own.
func (d *baseDiff) allSettings() error {
	dirs := map[string]bool{".": true}
	for _, dir := range d.survey.Dirs {
		name := filepath.Join(dir, config.FileName)
		_, gone := os.Lstat(name)
		if _, never := d.past.ReadFile(name); gone == nil || never == nil {
			dirs[dir] = true
		}
	}
	var errs []error
	for _, v := range d.survey.Policies {
		if from, to := filepath.Dir(cmp.Or(v.Old, v.New)), filepath.Dir(v.New); from == to {
			dirs[to] = true
		} else if v.New != "" {
			errs = append(errs, d.settings(from, to, v.New))
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		errs = append(errs, d.settings(dir, dir, ""))
	}
	return errors.Join(errs...)
}

// settings compares what binds a policy in two directories. A change is
// reported for the policy that has moved, if one has, and else for the file that causes it.
func (d *baseDiff) settings(from, to, moved string) error {
	before, after := d.then.Above(from), d.now.Above(to)
	report := func(change Change, file string) {
		d.report(cmp.Or(moved, file, change.After.Filename(), change.Before.Filename()), change)
	}
	changes, valid := config.Diff(before, after)
	for _, change := range changes {
		report(Change{Change: change}, "")
	}
	if !valid {
		return nil
	}
	for _, old := range before.Ceilings() {
		// The one of the same name first, as the one to report if no other keeps the old bounds.
		candidates := after.Ceilings()
		if i := slices.IndexFunc(candidates, func(c diag.Name) bool { return sameCeiling(c, old) }); i > 0 {
			candidates[0], candidates[i] = candidates[i], candidates[0]
		}
		file, changes := "", Changes{{Change: policy.Change{
			Direction: policy.Wider, Field: config.Field, Message: fmt.Sprintf("the ceiling %s no longer binds", old.Text), Before: old.At,
		}}}
		for i, candidate := range candidates {
			more, err := d.ceilingChanges(old, candidate, to)
			if err != nil {
				return err
			} else if i == 0 && sameCeiling(candidate, old) || !more.Wider() {
				file, changes = lint.CeilingFile(candidate), more
			}
			if !more.Wider() {
				break
			}
		}
		for _, change := range changes {
			report(change, file)
		}
	}
	return nil
}

// sameCeiling reports whether two names are versions of one ceiling.
func sameCeiling(a, b diag.Name) bool {
	return remote.WithoutRef(a.Text) == remote.WithoutRef(b.Text) && lint.CeilingFile(a) == lint.CeilingFile(b)
}

// ceilingChanges compares two ceilings as they load for a policy in dir. Settings
// may have been planted, so it quotes no error, and nothing that comes of a secret.
func (d *baseDiff) ceilingChanges(old, now diag.Name, dir string) (Changes, error) {
	former, present := d.sources(old.Text, now.Text, nil)
	var loaded [2]*Loaded
	readsSecret := false
	for i, source := range []Source{former.Source, present.Source} {
		name := []diag.Name{old, now}[i]
		h, err := analysisHost(d.local, Source{Files: []string{lint.CeilingFile(name)}})
		if err != nil {
			return nil, err
		}
		loader := lang.NewLoader(lang.Options{
			Host: h, Indirect: true, NamedAt: name.At, ReadFile: source.ReadFile, EvalSymlinks: source.evalSymlinks, Roots: []string{filepath.ToSlash(paths.RealAbs(dir))},
		})
		loaded[i], _ = load(source, loader)
		readsSecret = readsSecret || loader.Mask() != nil
	}
	invalid := Changes{doubt("the old or the new ceiling is not valid")}
	switch valid := loaded[0] != nil && loaded[1] != nil; {
	case !valid && former.equal(present), valid && d.unchanged(loaded[0], loaded[1], former.equal(present)):
		return nil, nil
	case !valid:
		return invalid, nil
	}
	changes, err := compare(loaded[0], loaded[1])
	switch {
	case err != nil:
		return invalid, nil
	case readsSecret && changes.Wider():
		return Changes{doubt("the ceiling is raised, and reads a variable that may be secret: give both versions to cordonc diff")}, nil
	case readsSecret:
		return nil, nil
	}
	for i, change := range changes {
		changes[i].Message = "under the ceiling, the command " + change.Message
	}
	return changes, nil
}
