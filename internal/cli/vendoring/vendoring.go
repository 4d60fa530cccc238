// Package vendoring does the work of cordonc vendor: it brings each lock file into step with the files beside it.
package vendoring

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Options are the choices of [Run].
type Options struct {
	// Update moves what is pinned to the commit that its branch or tag now names.
	Update bool
	// Check writes nothing, fetches only for Verify, and makes an error of what would have to change.
	Check bool
	// Allow is asked before each fetch.
	Allow func(context.Context, lockfile.Request) bool
	// Verify picks the repositories with which the pins of policies and settings are compared, even if they are whole.
	Verify func(repository string) bool
}

// Pin is a file or directory that is needed, as it is written, and the commit that it is taken from.
type Pin struct{ Name, Commit string }

// Result is what [Run] has done.
type Result struct {
	Pinned  []Pin
	Dropped []string
	// Superseded contains the earlier files of each lock in which a pin has moved, and Users the policies and settings that may read them.
	Superseded map[string][]byte
	Users      []string
}

// directory is a lock file, as it is saved and as it is becoming.
type directory struct {
	// name is the directory as the user would type it.
	name        string
	saved, lock *lockfile.Lock
}

type session struct {
	Options
	Result
	fetcher *lockfile.Fetcher
	// dirs is by path without links.
	dirs map[string]*directory
}

// Run pins all that the files at or under the paths take from git. If a file is the cause of a
// failure, the error is a [diag.List]. Nothing is written until all has been fetched.
func Run(ctx context.Context, roots []string, options Options) (Result, error) {
	s := &session{Options: options, dirs: map[string]*directory{}, Result: Result{Superseded: map[string][]byte{}}}
	s.fetcher = lockfile.NewFetcher(ctx, options.Allow)
	defer s.fetcher.Close()
	found, err := find(roots)
	if err != nil {
		return Result{}, err
	}
	for _, dir := range found.lockDirs {
		if _, err := s.directory(dir); err != nil {
			return Result{}, err
		}
	}
	var problems diag.List
	for i, file := range slices.Concat(found.files, found.settingsAbove) {
		w := walk{session: s, update: s.Update && i < len(found.files), asked: true}
		if list, placed := errors.AsType[diag.List](w.follow(file)); placed && s.Check {
			problems.Add(list...)
		} else if w.err != nil {
			return Result{}, w.err
		}
	}
	if len(problems) > 0 {
		return Result{}, problems.Sorted()
	}
	dirs := lists.Map(slices.Sorted(maps.Keys(s.dirs)), func(name string) *directory { return s.dirs[name] })
	for _, dir := range dirs {
		at := diag.Range{File: &diag.File{Name: filepath.Join(dir.name, remote.LockFile)}}
		if s.Check && !dir.lock.HasPinsOf(dir.saved) {
			problems.Add(diag.Errorf(at, "this does not list the files that its commits have").WithHint("run: cordonc vendor %s", dir.name))
		}
		dropped, err := s.prune(dir)
		if err != nil {
			return Result{}, err
		}
		for _, name := range dropped {
			problems.Add(diag.Errorf(at, "nothing uses the pin of %s", name).WithHint("run: cordonc vendor %s", dir.name))
		}
		s.Dropped = append(s.Dropped, dropped...)
	}
	if s.Check {
		return Result{}, problems.Err()
	}
	err = s.save(dirs)
	s.Pinned = lists.Distinct(s.Pinned)
	return s.Result, err
}

func (s *session) save(dirs []*directory) error {
	for _, dir := range dirs {
		files, err := dir.lock.Superseded(dir.saved)
		if err == nil {
			err = dir.lock.Save()
		}
		if err != nil {
			return err
		}
		maps.Copy(s.Superseded, files)
	}
	if len(s.Superseded) > 0 {
		// A policy that was not asked about may use a local module beside one of the locks.
		others, _ := policyfile.Find(nil)
		s.Users = append(s.Users, others...)
	}
	return nil
}

func (s *session) directory(name string) (*directory, error) {
	located := paths.RealAbs(name)
	if dir := s.dirs[located]; dir != nil {
		return dir, nil
	}
	saved, err := lockfile.Open(located, lockfile.Files{})
	if err != nil {
		return nil, err
	}
	lock, err := lockfile.Open(located, lockfile.Files{})
	s.dirs[located] = &directory{name, saved, lock}
	return s.dirs[located], err
}

// prune drops the pins that no file of a directory needs. Only those files can use its lock, so it reads them all,
// whatever was asked. A file that had all its pins must still have them after one moves. If a file cannot be
// followed, every pin that it might need stays.
func (s *session) prune(dir *directory) (dropped []string, err error) {
	if len(dir.saved.Repositories) == 0 {
		return nil, nil
	}
	entries, err := os.ReadDir(dir.name)
	if err != nil {
		return nil, err
	}
	var spared []lockfile.Kind
	for _, entry := range entries {
		file := filepath.Join(dir.name, entry.Name())
		if !mayHavePins(file) {
			continue
		}
		before, after := walk{session: s, only: dir.saved, offline: true}, walk{session: s, only: dir.lock}
		wasWhole := before.follow(file) == nil
		if after.offline = !wasWhole; after.follow(file) != nil && wasWhole {
			return nil, after.err
		} else if after.err != nil {
			spared = append(spared, kindOf(file))
		}
	}
	return lists.Map(dir.lock.Prune(spared...), lockfile.NameOf), nil
}

func kindOf(file string) lockfile.Kind {
	if lockfile.Script.CanPin(file) && !lockfile.Policy.CanPin(file) {
		return lockfile.Script
	}
	return lockfile.Policy
}
