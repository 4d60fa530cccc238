package learn

import (
	"maps"
	"path"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// draft is a policy in the making. Its paths are the host's.
type draft struct {
	*Trace
	// file is where the policy is to be saved.
	file    string
	command []string
	presets []preset

	readOnly, readWrite, scratch, sockets, deny, denyWrite []string
	// ensured are those of readWrite that the command made.
	ensured []string
	// setsWorkingDir is true if no grant would keep the command in the directory where it started.
	setsWorkingDir bool
	// showsUnread is true if the grants cover files that the command did not read.
	showsUnread bool
	// notes say what the policy leaves out, and reviews what it gives beyond need.
	notes, reviews []string
}

// project returns the directory that the command started in, or "" if that is too broad to grant.
func (d *draft) project() string {
	if dir := d.policy.WorkingDir; !d.isBroad(dir) {
		return dir
	}
	return ""
}

// addGrants adds what the command used and base, which has the presets, does not give.
func (d *draft) addGrants(base *policy.Resolved) {
	given := func(file string, needed policy.Access) bool {
		view := base.Look(file)
		return view.Source == file && view.Access >= needed || d.isReplaced(file, d.presets)
	}
	project := d.project()
	inProject := func(file string) bool { return project != "" && paths.Within(file, project) }
	for _, file := range slices.SortedFunc(maps.Keys(d.files), paths.Compare) {
		u, dir := d.files[file], path.Dir(file)
		switch {
		case d.isOwn(dir) && !d.isBroad(dir):
		case (u.named || u.written) && given(file, policy.CanWrite):
		case u.named && d.isBroad(file) && u.before == host.Missing:
			// A new ~/.config is as broad as an old one. What went into it is granted in its place.
		case u.named && d.isBroad(dir):
			d.addNameInBroadDir(file, u)
		case u.named:
			d.readWrite = append(d.readWrite, dir)
		case u.dialled && u.before == host.Socket:
			d.sockets = append(d.sockets, file)
		case u.before == host.Missing || u.before == host.Socket || u.before == host.Device:
		case u.before.IsDir() && !u.read && !u.written:
			// Programs look at every directory on their way. That is no reason to show what is in it.
		case u.before.IsDir() && d.isBroad(file):
			d.notes = append(d.notes, "It opened "+d.fromHome(file)+", which is too broad to grant.")
		case u.written:
			d.readWrite = append(d.readWrite, file)
		case given(file, policy.CanRead):
		case u.read || u.before != host.Link:
			d.readOnly = append(d.readOnly, file)
		case inProject(dir):
			// Only its directory gives a link without its target.
			d.readOnly = append(d.readOnly, dir)
		}
	}

	for _, dir := range slices.Sorted(maps.Keys(d.movesWithin)) {
		if d.isBroad(dir) {
			d.notes = append(d.notes, "It renamed or linked files across "+d.fromHome(dir)+", which is too broad to grant.")
		} else if !d.isOwn(dir) && !given(dir, policy.CanWrite) {
			d.readWrite = append(d.readWrite, dir)
		}
	}

	d.readWrite = outermost(d.spellable(d.readWrite))
	d.readOnly = slices.DeleteFunc(d.spellable(d.readOnly), func(name string) bool { return paths.WithinAny(name, d.readWrite) })
	// The project and its neighbours are given whole only to save a long list.
	gathered := gather(d.readOnly, func(dir string) bool { return d.isBroad(dir) || paths.Within(d.policy.WorkingDir, dir) })
	if len(gathered) > fewLines {
		gathered = gather(d.readOnly, d.isBroad)
	}
	d.readOnly, d.sockets, d.scratch = gathered, d.spellable(d.sockets), outermost(d.scratch)
}

// addStandIns gives an empty directory in the place of the one that the command started in,
// and of those in the project that it only looked at or entered, unless r has them.
func (d *draft) addStandIns(r *policy.Resolved) {
	start := d.policy.WorkingDir
	if r.WorkingDir == start || !isSpellable(start) {
		return
	}
	d.setsWorkingDir = true
	if !slices.Contains(d.scratch, start) {
		d.scratch = append(d.scratch, start)
	}
	if d.project() == "" {
		return
	}
	tree := d.treeUse()
	for _, dir := range slices.SortedFunc(maps.Keys(d.files), paths.Compare) {
		if d.files[dir].before.IsDir() && dir != start && paths.Within(dir, start) && !tree.used[dir] && r.Look(dir).Source == "" && isSpellable(dir) {
			d.scratch = append(d.scratch, dir)
		}
	}
}

// addNameInBroadDir grants the one entry, since the directory is out of the question.
func (d *draft) addNameInBroadDir(file string, u *use) {
	dir := path.Dir(file)
	switch now := d.kind(file); {
	case now.IsDir() && dir != "/tmp":
		d.readWrite, d.ensured = append(d.readWrite, file), append(d.ensured, file)
		return
	case now != host.Missing && u.before != host.Missing:
		d.notes = append(d.notes, "It replaced "+d.fromHome(file)+". The sandbox gets a private one.")
	case now != host.Missing:
		d.notes = append(d.notes, "It left "+d.fromHome(file)+" behind. In the sandbox that is private, and is discarded.")
	}
	if dir != "/tmp" && !paths.Within(d.home, dir) {
		d.scratch = append(d.scratch, dir)
	}
}

// spellable puts the nearest directory that a policy can name in the place of each path that it cannot.
func (d *draft) spellable(paths []string) (named []string) {
	for _, file := range paths {
		name := file
		for !isSpellable(name) {
			name = path.Dir(name)
		}
		if name != file && d.isBroad(name) {
			d.notes = append(d.notes, "It used "+file+", which a policy cannot name.")
		} else {
			named = append(named, name)
		}
	}
	return named
}

// addLinks grants the links through which the command reached what r gives only under another name.
func (d *draft) addLinks(r *policy.Resolved) {
	var links []string
	for alias, file := range d.aliases {
		if r.Look(file).Source != file || r.Follow(alias).Path == file {
			continue
		}
		// The shortest start of the path that leads to something granted.
		link := alias
		for dir := range paths.Upward(alias) {
			if target := d.locate(dir); target != dir && r.Look(target).Source == target {
				link = dir
			}
		}
		if isSpellable(link) && !paths.WithinAny(link, d.readWrite) {
			links = append(links, link)
		}
	}
	for _, link := range outermost(links) {
		// A grant through a link also grants its target, and must not make that less than it was.
		list := &d.readOnly
		target := d.locate(link)
		if r.Look(target).Access == policy.CanWrite {
			list = &d.readWrite
		}
		*list = append(slices.DeleteFunc(*list, func(name string) bool { return name == target }), link)
	}
}
