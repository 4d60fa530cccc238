package systemd

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
)

// inaccessibleFile is an empty file of the manager's that nobody may open.
const inaccessibleFile = "/run/systemd/inaccessible/reg"

// extras are what systemd puts into a service's view unasked, with ProtectProc=, PrivateDevices= and LogNamespace=.
var extras = strings.Fields(`/dev/hugepages /dev/mqueue /dev/pts /dev/shm /run/systemd/journal
	/sys/block /sys/bus /sys/class /sys/dev /sys/devices /sys/firmware /sys/fs /sys/hypervisor /sys/kernel /sys/module /sys/power`)

// mounts has one step for each path, which is all that systemd keeps. It sorts them itself, parents first.
type mounts map[string]enforce.Step

// above returns the deepest mount over a path, not counting one at the path.
func (m mounts) above(name string) enforce.Step {
	for dir := range paths.Upward(name) {
		if step, found := m[dir]; found && dir != name {
			return step
		}
	}
	return enforce.Step{}
}

// covered returns the host's file that a mount at the path would cover, or "".
func (m mounts) covered(name string) string {
	if above := m.above(name); above.Op == enforce.Bind || above.Op == enforce.BindDevice {
		return paths.Rebase(name, above.Path, above.Source)
	}
	return ""
}

// anyWithin reports whether a step at or under dir passes the test.
func (m mounts) anyWithin(dir string, test func(enforce.Step) bool) bool {
	for name, step := range m {
		if paths.Within(name, dir) && test(step) {
			return true
		}
	}
	return false
}

func always(enforce.Step) bool          { return true }
func isWritable(step enforce.Step) bool { return step.Writable }

func (c *compiler) mounts() mounts {
	m := mounts{"/": {Op: enforce.Tmpfs, Path: "/", Mode: enforce.ScratchMode}}
	for _, step := range c.FlatSteps() {
		if step.Op == enforce.Unexpanded {
			// A pattern may be relative, or lie in a hidden directory, and systemd would skip its line.
			step.Path = "/unexpanded" + path.Clean("/"+step.Path)
		}
		m[step.Path] = step
	}
	return m
}

func (c *compiler) files() {
	m, s := c.mounts(), &c.service
	s.paragraph("The unit's own view of the files is dropped. Most of these would bring back the host's.")
	s.reset("RootDirectory", "RootImage", "MountImages", "ExtensionImages", "ExtensionDirectories", "TemporaryFileSystem", "BindPaths",
		"ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "ExecPaths", "NoExecPaths", "DeviceAllow")
	s.add("PrivateTmp=no", "MountAPIVFS=no")
	c.summarise(m)

	s.paragraph("A /proc and /dev of its own. What the host mounts later stays out.")
	s.add("ProtectProc=ptraceable", "PrivateDevices=yes", "DevicePolicy=closed", "PrivateMounts=yes", "MountFlags=private")
	// These two need their paths to be there, and would overrule a grant.
	s.set("ProtectKernelTunables", yesNo(!m.anyWithin("/sys", isWritable) && !m.anyWithin("/proc", isWritable)))
	s.set("ProtectControlGroups", yesNo(!m.anyWithin("/sys/fs", always)))
	c.hideExtras(m)

	s.paragraph("Files.")
	var why string
	for _, name := range slices.SortedFunc(maps.Keys(m), paths.Compare) {
		step := m[name]
		if step.Op == enforce.Proc || step.Op == enforce.Dev {
			continue
		}
		if step.Why != why && step.Why != "" {
			why = step.Why
			s.comment(why)
		}
		c.mount(step, m.covered(name))
	}
	c.guardRoot(m)
	c.problems.Add(slices.Concat(c.InexactLinks("a unit"), c.UnknownMatches(), c.UncreatedDirs())...)
}

// summarise turns on the settings that auditors look for, where they say the same as the mounts. Elsewhere they would overrule a mount.
func (c *compiler) summarise(m mounts) {
	emptyRoot, usr := m["/"].Op == enforce.Tmpfs, m["/usr"]
	c.service.set("ProtectSystem", yesNo(emptyRoot && usr.Op == enforce.Bind && !usr.Writable && !m.anyWithin("/boot", always) && !m.anyWithin("/efi", always)))
	homeInUse := slices.ContainsFunc([]string{"/home", "/root", "/run/user"}, func(dir string) bool {
		step, own := m[dir]
		// A wrapped command gets its private home from cordonc.
		return own && (!c.launch.Wrapped || !step.Builtin) || m.above(dir).Path != "/"
	})
	c.service.set("ProtectHome", lists.Either(emptyRoot && !homeInUse, "tmpfs", "no"))
}

func (c *compiler) mount(step enforce.Step, covered string) {
	s, at := &c.service, c.placeOf(step.Path)
	name := c.path(step.Path, at)
	hides := step.Op == enforce.HideFile || step.Op == enforce.Tmpfs && step.Mode == 0
	if hides && (covered != "" || paths.WithinAny(name, []string{"/proc", "/dev"}) && step.Op == enforce.HideFile) {
		s.set("InaccessiblePaths", pathWord(name))
		return
	}
	// systemd makes a missing mount point, even on the host.
	if covered != "" && covered != step.Source && !step.Optional {
		c.unit.set("AssertPathExists", wholeLine(c.path(covered, at)))
	}
	switch step.Op {
	case enforce.Bind:
		c.bind(step)
	case enforce.BindDevice:
		step.Writable = true
		c.bind(step)
		if c.IsDir(step.Source) || !paths.Within(step.Source, "/dev") || !isPlain(step.Source, "/.-:") {
			// Only single nodes can be named, so the mounts decide.
			s.add("DeviceAllow=char-* rw", "DeviceAllow=block-* rw")
		} else {
			s.set("DeviceAllow", pathWord(step.Source)+" rw")
		}
	case enforce.HideFile:
		c.bind(enforce.Step{Path: name, Source: inaccessibleFile})
	case enforce.Unexpanded:
		c.bind(enforce.Step{Path: name, Source: enforce.UnexpandedSource(step)})
	case enforce.Tmpfs, enforce.Mkdir:
		options := fmt.Sprintf("ro,mode=%04o", uint32(step.Mode))
		if step.Writable || step.Op == enforce.Mkdir {
			// Root owns it, and the service's user is not known here.
			options = "mode=1777"
			if size := c.Limits.TmpfsSize.Value; size > 0 {
				options += fmt.Sprintf(",size=%d", size)
			}
		}
		c.refuseCharacters(step.Path, name, `:\`)
		s.set("TemporaryFileSystem", pathWord(name)+":"+options)
	}
}

// refuseCharacters reports a path that version 257 would garble. It passes each mount to a helper as text, and escapes too little of that.
func (c *compiler) refuseCharacters(mountPoint, name, characters string) {
	if i := strings.IndexAny(name, characters); i >= 0 {
		c.problems.Add(diag.Errorf(c.placeOf(mountPoint), "systemd cannot mount %q, because of the %c in it", name, name[i]).
			WithHint("rename it, or name the directory that contains it"))
	}
}

func (c *compiler) bind(step enforce.Step) {
	c.refuseCharacters(step.Path, step.Source, `"'`)
	value := pathWord(lists.Either(step.Optional, "-", "") + step.Source)
	if step.Source != step.Path {
		c.path(step.Source, c.placeOf(step.Path))
		c.refuseCharacters(step.Path, step.Path, `"'`)
		value += ":" + pathWord(step.Path)
	}
	c.service.set(lists.Either(step.Writable, "BindPaths", "BindReadOnlyPaths"), value)
}

// hideExtras covers each of the extras that the plan does not have.
func (c *compiler) hideExtras(m mounts) {
	var hidden []string
	for _, name := range extras {
		_, own := m[name]
		switch {
		case own || m.covered(name) != "":
		case m.anyWithin(name, func(step enforce.Step) bool { return step.Op != enforce.HideFile }):
			m[name] = enforce.Step{Op: enforce.Tmpfs, Path: name, Mode: enforce.ScratchMode}
		default:
			hidden = append(hidden, name)
		}
	}
	// systemd builds the view under /run. A bind of that would bring along a copy in which nothing is hidden or read-only yet.
	for _, workplace := range []string{"/run/systemd/mount-rootfs", "/run/systemd/unit-root"} {
		for _, name := range c.Names(workplace) {
			if m.covered(name) == workplace {
				hidden = append(hidden, c.path(name, c.placeOf(name)))
			}
		}
	}
	for _, name := range hidden {
		c.service.set("InaccessiblePaths", pathWord("-"+name))
	}
}

// guardRoot makes the start fail if the root is the host's after all. DynamicUser= implies ProtectSystem=strict, which
// silently replaces a tmpfs on the root. Turning DynamicUser= off instead would make such a service run as root.
func (c *compiler) guardRoot(m mounts) {
	if m["/"].Op != enforce.Tmpfs {
		return
	}
	// Every host has these directories, and a file can be mounted at one only on an empty root.
	for _, dir := range []string{"/run/systemd/units", "/etc/systemd/system", "/var/lib/systemd"} {
		if m.above(dir).Path != "/" || m.anyWithin(dir, always) {
			continue
		}
		if _, own := m["/run"]; !own {
			c.service.comment("In place of the writable /run that ProtectProc= would add.")
			c.service.add("ReadOnlyPaths=-/run")
		}
		c.service.comment("This mount fails if the root is not empty, as with DynamicUser=yes or ProtectSystem=strict.")
		c.bind(enforce.Step{Path: dir, Source: inaccessibleFile})
		return
	}
	c.problems.Add(diag.Errorf(cmp.Or(c.placeOf("/run"), c.placeOf("/etc")), "with all of /run, /etc and /var mounted, a unit cannot check that the rest of the machine is hidden").
		WithHint("grant only the directories that are needed"))
}
