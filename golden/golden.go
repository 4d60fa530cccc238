// Package golden keeps each target's output beside its policy, so that a change
// of policy, module or compiler shows up in review as a change of text.
//
// The goldens of DIR/NAME.hcl are DIR/golden/NAME.TARGET, with NAME@PROGRAM.TARGET
// for each program block. They are built on the reference host, so their bytes do not
// depend on the machine, the user or the checkout. A target that has a gap which the
// policy does not accept gets the report of that gap in place of its output.
package golden

import (
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/escape"
)

// dirName is the name of the directory, beside a policy, that holds its goldens.
const dirName = "golden"

// Status says how a stored golden compares with what its policy now compiles to.
type Status uint8

// The statuses.
const (
	Current Status = iota
	Changed
	Missing
	// Orphaned is a golden that no policy or target calls for.
	Orphaned
)

func (s Status) String() string { return [...]string{"current", "changed", "missing", "orphaned"}[s] }

// File is one golden.
type File struct {
	Path   string
	Status Status
	// Stored is what is on disk, with LF line ends. Built is what the policy compiles to.
	Stored, Built string
}

// Diff returns the unified diff from the stored golden to the built one. It is empty if either is absent.
func (f File) Diff() string {
	if f.Status != Changed {
		return ""
	}
	name := escape.Printable(filepath.ToSlash(f.Path))
	return udiff.Unified(name, name, f.Stored, f.Built)
}

// Update makes the file on disk current.
func (f File) Update() error {
	switch f.Status {
	case Current:
		return nil
	case Orphaned:
		return os.Remove(f.Path)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, []byte(f.Built), 0o666)
}
