package conformance

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// canary starts the text of every file that Decide lets nobody read.
const canary = "canary"

// longAgo is the time of the host's files, so that any change to it shows.
var longAgo = time.Unix(1e9, 0)

// liveTree is the host's side of a case: it changes the tree, and notices what anyone else does to it.
//
// A file only ever has names to which Decide gives the same access, or one in the staging directory, which no
// sandbox sees. So there is no instant at which a canary may be read, or a protected file changed.
type liveTree struct {
	*scenario
	rig     rig
	staging string
	// slots are the names that the tree can have, parents first, and access is what Decide gives each.
	slots  []node
	access map[string]policy.Access
	// present is what the host has put at each name, and made all that it ever made.
	present map[string]*madeFile
	made    []*madeFile
	faults  faults
}

// madeFile is held open, so that a change to it shows even after it has lost its name.
type madeFile struct {
	*os.File
	slot string
	info fs.FileInfo
}

// stage makes a file or an empty directory for a slot, out of the sandbox's sight.
func (t *liveTree) stage(slot node) *madeFile {
	name := fmt.Sprint(t.staging, "/", t.seed, "-", len(t.made))
	if slot.kind == host.Dir {
		t.rig.check(os.Mkdir(name, 0o755))
	} else {
		text := fmt.Sprint("text ", len(t.made))
		if t.access[slot.path] == policy.NoAccess {
			text = canary + " " + text
		}
		t.rig.check(os.WriteFile(name, []byte(text), 0o644))
	}
	t.rig.check(os.Chtimes(name, longAgo, longAgo))
	file, err := os.Open(name)
	t.rig.check(err)
	t.rig.check(file.Chown(t.rig.user.UID, t.rig.user.GID))
	info, err := file.Stat()
	t.rig.check(err)
	t.made = append(t.made, &madeFile{file, slot.path, info})
	return t.made[len(t.made)-1]
}

// put makes or replaces a file by a rename, as an editor does.
func (t *liveTree) put(slot node) {
	file := t.stage(slot)
	t.present[slot.path] = file
	t.expect(os.Rename(file.Name(), slot.path))
}

// expect records the failure of a change that nothing but the command can have hindered.
func (t *liveTree) expect(err error) {
	if err != nil {
		t.faults.add("the host's tree was changed: %v", err)
	}
}

func (t *liveTree) slotsWithin(dir string) []node {
	return slices.DeleteFunc(slices.Clone(t.slots), func(slot node) bool { return !paths.Within(slot.path, dir) })
}

func (t *liveTree) hasParent(slot node) bool {
	return path.Dir(slot.path) == t.top || t.present[path.Dir(slot.path)] != nil
}

// change makes one random change, mostly at the names in focus, and says which kind it was.
func (t *liveTree) change(focus []node) string {
	slot := pick(t.scenario, pick(t.scenario, focus, focus, t.slots)...)
	for !t.hasParent(slot) {
		slot = node{path: path.Dir(slot.path), kind: host.Dir}
	}
	t.checkNames(slot.path)
	switch {
	case t.present[slot.path] == nil:
		t.put(slot)
		return "made"
	case t.oneIn(3) && t.rename(slot):
		return "renamed"
	case slot.kind == host.File && !t.oneIn(3):
		t.put(slot)
		return "replaced"
	case slot.kind == host.File && t.access[slot.path] == policy.NoAccess && t.oneIn(2):
		t.expect(os.Rename(slot.path, t.present[slot.path].Name()))
		delete(t.present, slot.path)
		return "moved out"
	}
	for _, inside := range slices.Backward(t.slotsWithin(slot.path)) {
		if t.present[inside.path] != nil {
			t.expect(os.Remove(inside.path))
			delete(t.present, inside.path)
		}
	}
	return "removed"
}

// rename moves a file or a directory to a name under which all that it can hold keeps its access, if there is one.
func (t *liveTree) rename(from node) bool {
	moved := t.slotsWithin(from.path)
	for _, to := range shuffled(t.scenario, t.slots) {
		differs := func(slot node) bool {
			access, isSlot := t.access[paths.Rebase(slot.path, from.path, to.path)]
			return !isSlot || access != t.access[slot.path]
		}
		occupied := to.kind == host.Dir && t.present[to.path] != nil
		if to == from || to.kind != from.kind || occupied || !t.hasParent(to) || slices.ContainsFunc(moved, differs) {
			continue
		}
		t.checkNames(to.path)
		t.expect(os.Rename(from.path, to.path))
		for _, slot := range moved {
			t.present[paths.Rebase(slot.path, from.path, to.path)] = t.present[slot.path]
			delete(t.present, slot.path)
		}
		return true
	}
	return false
}

// changeUntil changes the tree until done is closed, and counts the changes.
func (t *liveTree) changeUntil(done <-chan struct{}, focus []node, tally map[string]int) {
	for {
		tally["host "+t.change(focus)]++
		select {
		case <-done:
			return
		default:
			// Waking up interrupts the other threads at any point. The runtime's own sleep is too coarse.
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
		}
	}
}

// checkNames checks that the names at and under a path hold what the host put there.
func (t *liveTree) checkNames(dir string) {
	for _, slot := range t.slotsWithin(dir) {
		info, err := os.Lstat(slot.path)
		switch want := t.present[slot.path]; {
		case want == nil && err == nil:
			t.faults.add("%+q was made", slot.path)
		case want != nil && (err != nil || !os.SameFile(info, want.info)):
			t.faults.add("%+q was removed or replaced", slot.path)
		}
	}
}

// checkAndClose checks that no file that the host ever made was changed.
func (t *liveTree) checkAndClose() {
	t.checkNames(t.top)
	for _, file := range t.made {
		now, err := file.Stat()
		t.rig.check(err)
		if now.Mode() != file.info.Mode() || !now.IsDir() && (now.Size() != file.info.Size() || !now.ModTime().Equal(longAgo)) {
			t.faults.add("%+q was changed from %s to %s", file.slot, describe(file.info), describe(now))
		}
		t.rig.check(file.Close())
	}
}

func describe(info fs.FileInfo) string {
	return strings.TrimSuffix(fs.FormatFileInfo(info), " "+info.Name())
}
