package vendoring

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard/javascript/pin"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// subjects are what the paths of a command line stand for.
type subjects struct {
	files []string
	// settingsAbove bind the policies among files. They are pinned too, but never updated.
	settingsAbove []string
	lockDirs      []string
}

// find returns the files among roots, and under the directories the policies, the settings, and whatever has pins beside a lock file.
func find(roots []string) (found subjects, err error) {
	exists := func(name string) bool {
		_, err := os.Lstat(name)
		return err == nil
	}
	var beside []string
	files, failures := policyfile.FindVisiting(roots, func(dir string) {
		if settings := filepath.Join(dir, config.FileName); exists(settings) {
			beside = append(beside, settings)
		}
		if !exists(filepath.Join(dir, remote.LockFile)) {
			return
		}
		found.lockDirs = append(found.lockDirs, dir)
		entries, _ := os.ReadDir(dir) // The search reports it.
		for _, entry := range entries {
			if name := filepath.Join(dir, entry.Name()); pin.IsScript(name) || policyfile.HCL.IsExtensionOf(name) && isPolicyWithPins(name) {
				beside = append(beside, name)
			}
		}
	})
	if found.files = slices.Concat(files, beside); len(failures) > 0 {
		return found, errors.Join(failures...)
	} else if len(found.files)+len(found.lockDirs) == 0 {
		return found, errors.New("found no policy, settings or lock file; name the policies or scripts, as in: cordonc vendor bot.js")
	}
	for _, file := range files {
		if kindOf(file) == lockfile.Policy {
			above, err := new(config.Finder).Find("", []string{file})
			if err != nil {
				return found, err
			}
			found.settingsAbove = append(found.settingsAbove, above.Own...)
		}
	}
	found.settingsAbove = slices.Compact(slices.Sorted(slices.Values(found.settingsAbove)))
	return found, nil
}

// mayHavePins reports whether a file could use the lock beside it. A policy can have any name.
func mayHavePins(name string) bool {
	if info, err := os.Stat(name); paths.IsMissing(err) || err == nil && !info.Mode().IsRegular() {
		return false
	}
	if kindOf(name) == lockfile.Script {
		return true
	} else if !policyfile.HCL.IsExtensionOf(name) {
		return isPolicyWithPins(name)
	}
	file, err := policyfile.ReadDecoded(name, policyfile.ReadRegular)
	return err != nil || bytes.Contains(file.Text, []byte("git::"))
}

func isPolicyWithPins(name string) bool {
	file, err := policyfile.ReadDecoded(name, policyfile.ReadRegular)
	if err != nil || !bytes.Contains(file.Text, []byte("git::")) {
		return false
	}
	body, _ := policyfile.Parse(file)
	return body != nil && slices.ContainsFunc(referencesIn(body), func(r reference) bool { return remote.IsAddress(r.name) })
}
