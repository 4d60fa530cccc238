package projectcache

import (
	"crypto/rand"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/removeall"
)

// ErrInUse refuses to remove the cache of a live sandbox.
var ErrInUse = errors.New("a sandbox is using it")

const discarded = ".discarded-"

// Discard moves the cache aside for [Kind.Sweep], in one step, so that no run finds half of one.
func (c *Cache) Discard() error {
	if c.InUse {
		return ErrInUse
	}
	record, err := lock(recordOf(c.Path), true)
	if err != nil {
		return err
	}
	defer record.Close()
	base := strings.TrimSuffix(c.Path, "/"+c.Name)
	// A sandbox can make its cache read-only, and moving a directory elsewhere writes to it.
	_ = os.Chmod(c.Path, 0o700)
	if err := os.Rename(c.Path, path.Join(base, discarded+rand.Text())); err != nil {
		return err
	}
	err = os.Remove(record.Name())
	for dir := path.Dir(c.Path); dir != base && os.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}

// Sweep removes what has been discarded, also by a removal that was interrupted.
func (k Kind) Sweep(home string) error {
	base := k.Top(home)
	entries, err := os.ReadDir(base)
	if paths.IsMissing(err) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), discarded) {
			err = errors.Join(err, removeall.Tree(path.Join(base, entry.Name())))
		}
	}
	return err
}
