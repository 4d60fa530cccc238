// Package pin follows the requires of a script, and pins those that name git repositories.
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
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// These bound what one script can draw in.
const (
	maxFiles = 1000
	maxBytes = 32 << 20
)

// Pinned is a file that a script needs, and the commit that it is taken from.
type Pinned struct {
	remote.File
	Commit string
}

// Request is a file's wish for another, from a repository that has to be fetched.
type Request struct {
	remote.File
	// By is the file that has the require.
	By string
}

// Options are the choices of [Vendor].
type Options struct {
	// Update moves what is pinned to the commit that its branch or tag now names.
	Update bool
	// Allow is asked before each fetch. Scripts and the lock file cannot allow one, as a sandbox may have written them.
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
	lock         *lockfile.Lock
	// followed holds each require once, as a path or URL, and seen each file that one has led to.
	followed, seen map[string]bool
	// size is that of all the files that have been read.
	size   int
	pinned []Pinned
}

// Vendor fetches all that a script requires by git URL, at any depth, and pins it
// beside the script. If it fails it writes nothing, and the error is a [diag.List] if a script is the cause.
func Vendor(ctx context.Context, script string, options Options) ([]Pinned, error) {
	v := &vendoring{
		Options: options, ctx: ctx, dir: filepath.Dir(script),
		followed: map[string]bool{}, seen: map[string]bool{},
	}
	located, err := realPath(script)
	if err != nil {
		return nil, err
	}
	text, err := nofollow.Read(located, policyfile.MaxBytes+1)
	if err != nil {
		return nil, err
	}
	if v.realDir, err = realPath(v.dir); err != nil {
		return nil, err
	}
	if v.lock, err = lockfile.Open(v.realDir, isRequirable); err != nil {
		return nil, err
	}
	err = v.scan(script, text, nil)
	v.lock.Close()
	if err != nil {
		return v.pinned, err
	}
	return v.pinned, v.lock.Save()
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// scan follows the requires of a file. from is nil if the file is local.
func (v *vendoring) scan(name string, saved []byte, from *remote.File) error {
	again := v.seen[name]
	v.seen[name], v.size = true, v.size+len(saved)
	switch {
	case len(v.seen) > maxFiles || v.size > maxBytes:
		return fmt.Errorf("the script requires more than the limit of %d files or %d MiB", maxFiles, maxBytes>>20)
	case again || from == nil && syntax.IsData(name) || from != nil && syntax.IsData(from.Path):
		return nil
	}
	file, problems := policyfile.Decode(name, saved)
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

func (v *vendoring) follow(name, specifier string, from *remote.File) (err error) {
	var wanted remote.File
	switch {
	case syntax.IsRemote(specifier):
		wanted, err = syntax.ParseRemote(specifier)
		if isLocal := func(r remote.File) bool { return strings.HasPrefix(r.Repository, "file:") }; isLocal(wanted) && from != nil && !isLocal(*from) {
			err = errors.New("a file from another machine cannot require a repository on this one")
		}
	case !syntax.IsRelative(specifier):
		return nil
	case from != nil:
		wanted, err = syntax.Beside(*from, specifier)
	default:
		return v.followLocal(filepath.Join(filepath.Dir(name), specifier))
	}
	if err != nil || !v.isNew(wanted.String()) {
		return err
	}
	wanted, data, err := v.obtain(wanted, name)
	if err != nil {
		return err
	}
	if pinned := (Pinned{wanted, v.lock.Commit(wanted)}); !slices.Contains(v.pinned, pinned) {
		v.pinned = append(v.pinned, pinned)
	}
	return v.scan(wanted.String(), data, &wanted)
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
			if data, err := nofollow.Read(located, policyfile.MaxBytes+1); err == nil {
				return v.scan(candidate, data, nil)
			}
		}
	}
	return nil
}

func (v *vendoring) obtain(wanted remote.File, by string) (remote.File, []byte, error) {
	if found, data, err := v.lock.Read(wanted, syntax.Candidates(wanted.Path)); err == nil && !v.Update {
		return found, data, nil
	}
	if !v.Allow(v.lock.Context(v.ctx), Request{wanted, by}) {
		return wanted, nil, notAllowed(wanted.Repository)
	}
	return v.lock.Fetch(v.ctx, wanted, syntax.Candidates(wanted.Path), v.Update)
}

// Read returns the file that a git URL means for the scripts in a directory, and its full path.
// The directory's path must have no links.
func Read(dir string, wanted remote.File) (remote.File, []byte, error) {
	lock, err := lockfile.Open(dir, isRequirable)
	if err != nil {
		return wanted, nil, err
	}
	return lock.Read(wanted, syntax.Candidates(wanted.Path))
}

func isRequirable(name string) bool { return syntax.IsCode(name) || syntax.IsData(name) }
