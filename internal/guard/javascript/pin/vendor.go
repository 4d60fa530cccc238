package pin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/atomicfile"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/lang"
)

// maxFiles bounds what one script can draw in.
const maxFiles = 1000

// Pinned is a file that a script needs, and the commit that it is taken from.
type Pinned struct {
	syntax.Remote
	Commit string
}

type vendoring struct {
	ctx    context.Context
	dir    string
	lock   *lock
	clone  *clone
	update bool
	// fetched holds the repositories whose commit is in the clone.
	fetched map[*repository]bool
	seen    map[string]bool
	// stored is what has to be written, by its name in dir.
	stored map[string][]byte
	pinned []Pinned
}

// Vendor fetches all that a script requires by git URL, at any depth, and pins it
// beside the script. What is pinned already keeps its commit, unless update is
// true. If it fails it writes nothing, and the error is a [diag.List] if a script is the cause.
func Vendor(ctx context.Context, script string, update bool) ([]Pinned, error) {
	v := &vendoring{ctx: ctx, dir: filepath.Dir(script), update: update, fetched: map[*repository]bool{}, seen: map[string]bool{}, stored: map[string][]byte{}}
	text, err := lang.Read(script)
	if err != nil {
		return nil, err
	}
	if v.lock, err = readLock(v.dir); err != nil {
		return nil, err
	}
	err = v.scan(script, text, nil)
	if v.clone != nil {
		v.clone.remove()
	}
	if err != nil || len(v.stored) == 0 {
		return v.pinned, err
	}
	if err := os.MkdirAll(filepath.Join(v.dir, FilesDir), 0o777); err != nil {
		return nil, err
	}
	// A script that came with a link in one of these places must not have it written through.
	for _, name := range []string{FilesDir, LockFile} {
		if info, err := os.Lstat(filepath.Join(v.dir, name)); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return nil, fmt.Errorf("%s is a link", filepath.Join(v.dir, name))
		}
	}
	for name, data := range v.stored {
		name = filepath.Join(v.dir, name)
		if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", name)
		}
		if err := atomicfile.Write(name, data, 0o666); err != nil {
			return nil, err
		}
	}
	return v.pinned, v.lock.write(v.dir)
}

// scan follows the requires of a file. from is nil if the file is local.
func (v *vendoring) scan(name string, saved []byte, from *syntax.Remote) error {
	if v.seen[name] || syntax.IsData(name) || from != nil && syntax.IsData(from.Path) {
		return nil
	}
	if v.seen[name] = true; len(v.seen) > maxFiles {
		return fmt.Errorf("the script requires more than the limit of %d files", maxFiles)
	}
	file, problems := lang.Decode(name, saved)
	if err := problems.Err(); err != nil {
		return err
	}
	source, problem := syntax.ParseModule(name, string(file.Text))
	if problem != nil {
		return report(file, problem)
	}
	for _, call := range source.Calls() {
		specifier, _ := call.Required()
		if err := v.follow(name, specifier, from); errors.As(err, new(diag.List)) {
			return err
		} else if err != nil {
			return report(file, source.ProblemAt(call.Literal, err.Error()))
		}
	}
	return nil
}

func report(file *diag.File, problem *syntax.Problem) error {
	at := diag.Pos{Line: problem.Line, Column: problem.Column}
	return diag.List{diag.Errorf(diag.Range{File: &diag.File{Name: file.Name}, Start: at, End: at}, "%s", problem.Message)}
}

func (v *vendoring) follow(name, specifier string, from *syntax.Remote) (err error) {
	var remote syntax.Remote
	switch {
	case syntax.IsRemote(specifier):
		remote, err = syntax.ParseRemote(specifier)
		if isLocal := func(r syntax.Remote) bool { return strings.HasPrefix(r.Repository, "file:") }; isLocal(remote) && from != nil && !isLocal(*from) {
			err = errors.New("a file from another machine cannot require a repository on this one")
		}
	case !syntax.IsRelative(specifier):
		return nil
	case from != nil:
		remote, err = from.Beside(specifier)
	default:
		return v.followLocal(filepath.Join(filepath.Dir(name), specifier))
	}
	if err != nil {
		return err
	}
	remote, data, err := v.obtain(remote)
	if err != nil {
		return err
	}
	if pinned := (Pinned{remote, v.lock.repository(remote).Commit}); !slices.Contains(v.pinned, pinned) {
		v.pinned = append(v.pinned, pinned)
	}
	return v.scan(remote.String(), data, &remote)
}

// followLocal passes over a file that it cannot read, which is for eval to report.
func (v *vendoring) followLocal(name string) error {
	for _, candidate := range syntax.Candidates(name) {
		if inside, err := filepath.Rel(v.dir, candidate); err == nil {
			if data, err := readIn(v.dir, inside); err == nil {
				return v.scan(candidate, data, nil)
			}
		}
	}
	return nil
}

func (v *vendoring) obtain(remote syntax.Remote) (syntax.Remote, []byte, error) {
	if found, data, err := v.lock.read(v.dir, remote); err == nil && !v.update {
		return found, data, nil
	}
	r, err := v.fetch(remote)
	if err != nil {
		return remote, nil, fmt.Errorf("cannot fetch %s: %w", remote.Repository, err)
	}
	for _, name := range syntax.Candidates(remote.Path) {
		if data, err := v.store(r, name); err != nil || data != nil {
			remote.Path = name
			return remote, data, err
		}
	}
	return remote, nil, fmt.Errorf("%s has no file %s at %s", r.URL, remote.Path, r.Commit)
}

// store pins a file of a fetched repository. It returns nil if there is no such file.
func (v *vendoring) store(r *repository, name string) ([]byte, error) {
	data, err := v.clone.file(r.Commit, name)
	if data == nil || err != nil {
		return nil, err
	}
	hash := hashOf(data)
	if before, pinned := r.Files[name]; pinned && before != hash {
		return nil, fmt.Errorf("%s at %s does not have the hash in %s", name, r.Commit, LockFile)
	}
	r.Files[name], v.stored[storedAs(hash, name)] = hash, data
	return data, nil
}

func (v *vendoring) fetch(remote syntax.Remote) (r *repository, err error) {
	if r = v.lock.repository(remote); r == nil {
		r = &repository{URL: remote.Repository, Ref: remote.Ref, Files: map[string]string{}}
		v.lock.Repositories = append(v.lock.Repositories, r)
	}
	if v.fetched[r] {
		return r, nil
	}
	if v.clone == nil {
		if v.clone, err = newClone(v.ctx); err != nil {
			return nil, err
		}
	}
	revision := r.Commit
	if v.update || revision == "" {
		revision = remote.Revision()
	}
	commit, err := v.clone.fetch(r.URL, revision)
	if err != nil {
		return nil, err
	}
	v.fetched[r] = true
	if commit == r.Commit {
		return r, nil
	}
	// Other scripts in the directory may need the files that were pinned before.
	before := r.Files
	r.Commit, r.Files = commit, map[string]string{}
	for name := range before {
		if _, err := v.store(r, name); err != nil {
			return nil, err
		}
	}
	return r, nil
}
