// Package pin follows the requires of a script, and pins those that name git repositories.
package pin

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/internal/policyfile"
)

type vendoring struct {
	lock   *lockfile.Lock
	access lockfile.Access
	// realDir is the script's directory, without links.
	realDir string
	// followed has each require once, as a path or URL, and seen each file that one has led to.
	followed, seen map[string]bool
	// size is that of all the files that have been read.
	size   int
	pinned []remote.File
}

// Follow obtains all that a script requires by git URL, at any depth, through the lock
// of its directory. The error is a [diag.List] if a script is the cause.
func Follow(script string, lock *lockfile.Lock, access lockfile.Access) ([]remote.File, error) {
	v := &vendoring{lock: lock, access: access, followed: map[string]bool{}, seen: map[string]bool{}}
	text, err := read(script)
	if err != nil {
		return nil, err
	}
	if v.realDir, err = realPath(filepath.Dir(script)); err != nil {
		return nil, err
	}
	err = v.scan(script, text, nil)
	return v.pinned, err
}

// IsScript reports whether a file is JavaScript that eval could run.
func IsScript(name string) bool {
	if !syntax.IsCode(name) {
		return false
	}
	file, err := policyfile.ReadDecoded(name, read)
	if err != nil {
		return false
	}
	_, problem := syntax.ParseModule(name, string(file.Text))
	return problem == nil
}

func read(script string) ([]byte, error) {
	located, err := realPath(script)
	if err != nil {
		return nil, err
	}
	return nofollow.Read(located, policyfile.MaxBytes+1)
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
	case len(v.seen) > lockfile.MaxFiles || v.size > lockfile.MaxBytes:
		return fmt.Errorf("the script requires more than the limit of %d files or %d MiB", lockfile.MaxFiles, lockfile.MaxBytes>>20)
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
			if url, refused := errors.AsType[lockfile.NotAllowedError](err); refused {
				problem.Hint = url.Hint()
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
		if wanted, err = syntax.ParseRemote(specifier); err == nil {
			err = wanted.CheckNamedBy(from)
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
	wanted, data, err := v.lock.Obtain(lockfile.Request{File: wanted, By: name}, syntax.Candidates(wanted.Path), v.access)
	if err != nil {
		return err
	}
	if !slices.Contains(v.pinned, wanted) {
		v.pinned = append(v.pinned, wanted)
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

// Read returns the file that a git URL means for the scripts in a directory, and its full path.
// The directory's path must have no links.
func Read(dir string, wanted remote.File) (remote.File, []byte, error) {
	lock, err := lockfile.Open(dir, lockfile.Files{})
	if err != nil {
		return wanted, nil, err
	}
	return lock.Read(wanted, syntax.Candidates(wanted.Path))
}
