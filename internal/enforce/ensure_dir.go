package enforce

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// Seed is a file that ensure_dir() asks for. Path is the host's name for it.
type Seed struct {
	policy.SeedFile
	Path string
	At   diag.Range
}

// FilesToSeed returns the files that ensure_dir() asks for, except those that the command could not write itself.
func FilesToSeed(r *policy.Resolved) (files []Seed) {
	for _, entry := range r.Entries {
		if seed := entry.Entry.Path.Seed; seed.Name != "" {
			if view := r.Look(entry.Path + "/" + seed.Name); view.Access == policy.CanWrite && view.Source != "" {
				files = append(files, Seed{seed, view.Source, entry.At})
			}
		}
	}
	return files
}

// DirsToCreate returns the directories of the host that ensure_dir() asks for.
func DirsToCreate(r *policy.Resolved) (dirs []string) {
	for _, entry := range r.Entries {
		if entry.Ensure && r.Look(entry.Path).Access > policy.NoAccess {
			dirs = append(dirs, cmp.Or(entry.Source, entry.Path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
