package pin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/lang"
)

// These bound what one script can draw in.
const (
	maxFiles = 1000
	maxBytes = 32 << 20
)

// Pinned is a file that a script needs, and the commit that it is taken from.
type Pinned struct {
	syntax.Remote
	Commit string
}

// Request is a file's wish for another, from a repository that has to be fetched.
type Request struct {
	syntax.Remote
	// By is the file that has the require.
	By string
}

// Options are the choices of [Vendor].
type Options struct {
	// Update moves what is pinned to the commit that its branch or tag now names.
	Update bool
	// Allow is asked before each fetch. Scripts and the lock file have no say, as a sandbox may have written them.
	Allow func(context.Context, Request) bool
}

// notAllowed is the error for a repository that [Options.Allow] turned down.
type notAllowed string

func (url notAllowed) Error() string {
	return fmt.Sprintf("you have not named or confirmed the repository %+q", string(url))
}

func (url notAllowed) hint() string {
	return "if the script may read from it, pass --allow-repo '" + strings.ReplaceAll(string(url), "'", `'\''`) + "'"
}

type vendoring struct {
	Options
	ctx context.Context
	// dir is the script's directory as messages name it, and realDir its path without links.
	dir, realDir string
	lock         *lock
	clone        *clone
	// fetched holds the repositories whose commit is in the clone.
	fetched map[*repository]bool
	// followed holds each require once, as a path or URL, and seen each file that one has led to.
	followed, seen map[string]bool
	// size is that of all the files that have been read.
	size int
	// stored is what has to be written, by its name among the vendored files.
	stored map[string][]byte
	pinned []Pinned
}

// Vendor fetches all that a script requires by git URL, at any depth, and pins it
// beside the script. If it fails it writes nothing, and the error is a [diag.List] if a script is the cause.
func Vendor(ctx context.Context, script string, options Options) ([]Pinned, error) {
	v := &vendoring{
		Options: options, ctx: ctx, dir: filepath.Dir(script), fetched: map[*repository]bool{},
		followed: map[string]bool{}, seen: map[string]bool{}, stored: map[string][]byte{},
	}
	located, err := realPath(script)
	if err != nil {
		return nil, err
	}
	text, err := nofollow.Read(located, maxFile+1)
	if err != nil {
		return nil, err
	}
	if v.realDir, err = realPath(v.dir); err != nil {
		return nil, err
	}
	if v.lock, err = readLock(v.realDir); err != nil {
		return nil, err
	}
	err = v.scan(script, text, nil)
	if v.clone != nil {
		v.clone.remove()
	}
	if err != nil || len(v.stored) == 0 {
		return v.pinned, err
	}
	return v.pinned, save(v.realDir, v.stored, v.lock)
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// scan follows the requires of a file. from is nil if the file is local.
func (v *vendoring) scan(name string, saved []byte, from *syntax.Remote) error {
	again := v.seen[name]
	v.seen[name], v.size = true, v.size+len(saved)
	switch {
	case len(v.seen) > maxFiles || v.size > maxBytes:
		return fmt.Errorf("the script requires more than the limit of %d files or %d MiB", maxFiles, maxBytes>>20)
	case again || from == nil && syntax.IsData(name) || from != nil && syntax.IsData(from.Path):
		return nil
	}
	file, problems := lang.Decode(name, saved)
	if err := problems.Err(); err != nil {
		return err
	}
	source, problem := syntax.ParseModule(name, string(file.Text))
	if problem != nil {
		// The parser's message can quote a local file that a policy hides, and there is no policy here to ask.
		if from == nil {
			problem.Message, problem.Hint = "this is not valid JavaScript", "cordonc eval says why"
		}
		return report(file, problem)
	}
	for _, call := range source.Calls() {
		specifier, _ := call.Required()
		if err := v.follow(name, specifier, from); errors.As(err, new(diag.List)) {
			return err
		} else if err != nil {
			problem := source.ProblemAt(call.Literal, err.Error())
			if url, refused := errors.AsType[notAllowed](err); refused {
				problem.Hint = url.hint()
			}
			return report(file, problem)
		}
	}
	return nil
}

func report(file *diag.File, problem *syntax.Problem) error {
	at := diag.Pos{Line: problem.Line, Column: problem.Column}
	d := diag.Errorf(diag.Range{File: &diag.File{Name: file.Name}, Start: at, End: at}, "%s", problem.Message)
	d.Hint = problem.Hint
	return diag.List{d}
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
	if err != nil || !v.isNew(remote.String()) {
		return err
	}
	remote, data, err := v.obtain(remote, name)
	if err != nil {
		return err
	}
	if pinned := (Pinned{remote, v.lock.repository(remote).Commit}); !slices.Contains(v.pinned, pinned) {
		v.pinned = append(v.pinned, pinned)
	}
	return v.scan(remote.String(), data, &remote)
}

func (v *vendoring) isNew(required string) bool {
	again := v.followed[required]
	v.followed[required] = true
	return !again
}

// followLocal passes over a file that it cannot read, which is for eval to report.
func (v *vendoring) followLocal(name string) error {
	if !v.isNew(name) {
		return nil
	}
	for _, candidate := range syntax.Candidates(name) {
		located, _ := realPath(candidate)
		if inside, err := filepath.Rel(v.realDir, located); err == nil && filepath.IsLocal(inside) {
			if data, err := nofollow.Read(located, maxFile+1); err == nil {
				return v.scan(candidate, data, nil)
			}
		}
	}
	return nil
}

func (v *vendoring) obtain(remote syntax.Remote, by string) (syntax.Remote, []byte, error) {
	if found, data, err := v.lock.read(v.realDir, remote); err == nil && !v.Update {
		return found, data, nil
	}
	// Once there is a clone, an interrupt only ends its context.
	ctx := v.ctx
	if v.clone != nil {
		ctx = v.clone.ctx
	}
	if !v.Allow(ctx, Request{remote, by}) {
		return remote, nil, notAllowed(remote.Repository)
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
		return nil, fmt.Errorf("%s at %s does not have the hash in %s", name, r.Commit, syntax.LockFile)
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
	if v.Update || revision == "" {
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
