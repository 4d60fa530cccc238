// Package golden keeps what a policy means, and each target's output, beside the policy,
// so that a change of policy, module or compiler shows up in review as a change of text.
//
// The goldens of DIR/NAME.hcl are DIR/golden/NAME.policy and DIR/golden/NAME.TARGET. What
// policies share is kept once, with @baseline or @PRESET for NAME. They are built on the
// reference host, so their bytes do not depend on the machine, the user or the checkout.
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

// policyExtension is that of the golden which has a policy's facts.
const policyExtension = ".policy"

// sharedMark starts the NAME of shared goldens. In format 1 it stood between a policy's name and a program's.
const sharedMark = "@"

// The first line of a golden names its format. Format 1 had no such line.
const (
	formatPrefix = "# cordonc golden, format "
	format       = "2"
	header       = formatPrefix + format
)

// Status says how a stored golden compares with what its policy now compiles to.
type Status uint8

// The statuses.
const (
	Current Status = iota
	Changed
	Missing
	// Orphaned is a golden that no policy or target calls for.
	Orphaned
	// Outdated is a golden of a policy whose goldens have an older format, and so cannot be compared.
	Outdated
)

func (s Status) String() string {
	return [...]string{"current", "changed", "missing", "orphaned", "outdated"}[s]
}

// File is one golden.
type File struct {
	Path   string
	Status Status
	// Stored is what is on disk, with LF line ends. Built is what the policy compiles to.
	Stored, Built string
	// Wider is true unless the difference is known to allow nothing new.
	Wider bool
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
	switch {
	case f.Status == Current:
		return nil
	case f.Built == "":
		return os.Remove(f.Path)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, []byte(f.Built), 0o666)
}
