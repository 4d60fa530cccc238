package importer

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// mount is a mount of bwrap's that no later one has covered. Among these the deepest decides, as among grants.
type mount struct {
	// kind is zero for something that only hides what is there.
	kind policy.GrantKind
	// from has no text unless the mount shows files of the host.
	from, to policy.Path
}

type link struct {
	target string
	name   policy.Path
}

func (b *bwrapLine) source(word diag.Name) policy.Path {
	return policy.Path{Text: b.symbols.absolute(word.Text, b.dir), At: word.At}
}

func (b *bwrapLine) destination(word diag.Name) policy.Path {
	if word.Text == "" {
		b.fail(word.At, "the path is empty")
	}
	return policy.Path{Text: b.symbols.absolute(word.Text, "/"), At: word.At}
}

// cover adds a mount, which hides all that was at or below its place.
func (b *bwrapLine) cover(m mount) {
	b.uncover(m)
	if m.to.Text != "/" || m.from.Text != "" {
		b.mounts = append(b.mounts, m)
	}
}

func (b *bwrapLine) uncover(by mount) {
	b.links = slices.DeleteFunc(b.links, func(l link) bool { return b.within(l.name.Text, by.to.Text) })
	b.mounts = slices.DeleteFunc(b.mounts, func(m mount) bool {
		covered := b.within(m.to.Text, by.to.Text)
		switch {
		case covered && by.from.Optional && by.from.Text != by.to.Text:
			b.loses(by.from.At, "if this is missing, bwrap keeps the earlier mount at %s, and the policy does not", m.to.Text)
		case covered && m.from.Text != "" && m.to.Text != by.to.Text:
			b.differs(m.to.At, "%s is left out: the later mount at %s covers it", m.to.Text, by.to.Text)
		case !covered && b.mayNarrow(by, m):
			b.differs(m.to.At, "if %s lies in %s, bwrap covers it, and the policy still grants it", m.to.Text, by.to.Text)
		}
		return covered
	})
}

// mayNarrow reports whether, at another launch, a later mount could cover an earlier one and so take access away.
func (b *bwrapLine) mayNarrow(later, earlier mount) bool {
	unknown := b.symbols.occurIn(later.to.Text) || b.symbols.occurIn(earlier.to.Text)
	narrower := later.kind == policy.Tmpfs || later.kind == policy.ReadOnly && earlier.kind == policy.ReadWrite
	return unknown && narrower && earlier.from.Text != "" && !b.within(later.to.Text, earlier.to.Text) &&
		(b.symbols.occurIn(earlier.to.Text) || earlier.kind == policy.ReadWrite || b.within(earlier.to.Text, "~"))
}

// mountAt returns the deepest mount at or above a path.
func (b *bwrapLine) mountAt(name string) (deepest mount) {
	for _, m := range b.mounts {
		if b.within(name, m.to.Text) && (deepest.to.Text == "" || b.within(m.to.Text, deepest.to.Text)) {
			deepest = m
		}
	}
	return deepest
}

func (b *bwrapLine) bind(words []diag.Name) {
	name := words[0].Text
	m := mount{kind: policy.ReadWrite, from: b.source(words[1]), to: b.destination(words[2])}
	if words[1].Text == "" {
		b.fail(words[1].At, "the path is empty")
	}
	if m.from.Optional = strings.HasSuffix(name, "-try"); strings.HasPrefix(name, "--ro") {
		m.kind = policy.ReadOnly
	}
	inPlace, withDevices := m.from.Text == m.to.Text, strings.HasPrefix(name, "--dev")
	info, err := os.Stat(b.locate(m.from.Text))
	switch from := m.from.Text; {
	case from == "/dev/null" && !inPlace:
		m = mount{to: m.to}
	case inPlace && (from == "/dev" || paths.Within(from, "/proc")):
		b.hasDev, b.hasProc = b.hasDev || from == "/dev", b.hasProc || from == "/proc"
		b.differs(words[0].At, "the sandbox has a /proc and a minimal /dev of its own, in place of your machine's %s", from)
		b.uncover(m)
		return
	case inPlace && paths.Within(from, "/dev") && !paths.Within(from, "/dev/shm"):
		if m.kind = policy.Device; !withDevices {
			b.differs(words[0].At, "%s is left out: only --dev-bind lets a device be used", from)
			return
		}
	case inPlace && err == nil && info.Mode().Type() == fs.ModeSocket:
		m.kind = policy.Socket
	case withDevices:
		b.differs(words[0].At, "the devices in %s cannot be used; name each in devices", from)
	}
	b.cover(m)
}

// special reads --proc, --dev and --mqueue.
func (b *bwrapLine) special(words []diag.Name) {
	m := mount{kind: policy.Tmpfs, to: b.destination(words[1])}
	switch words[0].Text + " " + m.to.Text {
	case "--proc /proc":
		b.hasProc = true
		b.uncover(mount{to: m.to})
	case "--dev /dev":
		b.hasDev = true
		b.uncover(mount{to: m.to})
		b.mounts = append(b.mounts, mount{kind: policy.Tmpfs, to: policy.Path{Text: "/dev/shm"}})
	default:
		b.differs(words[0].At, "%s is an empty directory: a policy cannot ask for %s there", m.to.Text, words[0].Text)
		b.cover(m)
	}
}

// makeDir reads --dir. The root that bwrap starts from is a tmpfs, so a new directory there can be written.
func (b *bwrapLine) makeDir(words []diag.Name) {
	to := b.destination(words[1])
	if above := b.mountAt(to.Text); to.Text != "/" && above.from.Text == "" && b.locate(above.to.Text) != b.locate(to.Text) {
		b.mounts = append(b.mounts, mount{kind: policy.Tmpfs, to: to})
	}
}

func (b *bwrapLine) remountReadOnly(words []diag.Name) {
	to := b.destination(words[1])
	i := slices.IndexFunc(b.mounts, func(m mount) bool { return b.locate(m.to.Text) == b.locate(to.Text) })
	switch {
	case i >= 0 && (b.mounts[i].kind == policy.ReadWrite || b.mounts[i].kind == policy.ReadOnly):
		b.mounts[i].kind = policy.ReadOnly
	case b.mountAt(to.Text).from.Text == "":
		b.differs(words[0].At, "scratch space at or below %s can still be written, which changes nothing outside the sandbox", to.Text)
	default:
		b.loses(words[0].At, "--remount-ro is left out: %s is not a mount that can be made read-only", to.Text)
	}
}

func (b *bwrapLine) fromDescriptor(words []diag.Name) {
	to := b.destination(words[2])
	b.differs(words[0].At, "%s is not there: what %s takes from a descriptor cannot be read", to.Text, words[0].Text)
	b.cover(mount{to: to})
}

func (b *bwrapLine) overlay(words []diag.Name) {
	m := mount{kind: policy.Tmpfs, to: b.destination(words[len(words)-1])}
	if words[0].Text == "--tmp-overlay" && len(b.overlaySources) == 1 {
		m.kind, m.from = policy.ReadOnly, b.source(b.overlaySources[0])
		b.differs(words[0].At, "%s is read-only: a policy has no overlays", m.to.Text)
	} else {
		b.differs(words[0].At, "%s is an empty directory: a policy has no overlays", m.to.Text)
	}
	b.overlaySources = nil
	b.cover(m)
}

// addLink grants a link that the host has too, and otherwise shows its target under its name.
func (b *bwrapLine) addLink(l link) {
	target := b.symbols.absolute(l.target, path.Dir(l.name.Text))
	above := b.mountAt(target)
	name, resolved := b.locate(l.name.Text), b.locate(target)
	sameOnHost := above.from.Text == above.to.Text && paths.IsLink(name) && paths.Real(name) == paths.Real(resolved)
	hasMountsBelow := slices.ContainsFunc(b.mounts, func(m mount) bool { return m != above && b.within(m.to.Text, target) })
	// A link of the host's at the target could lead out of what is mounted.
	from := paths.Rebase(resolved, b.locate(above.to.Text), b.locate(above.from.Text))
	switch {
	case above.kind != policy.ReadOnly && above.kind != policy.ReadWrite, b.symbols.occurIn(above.from.Text), hasMountsBelow && !sameOnHost,
		!paths.Within(paths.Real(from), paths.Real(b.locate(above.from.Text))), b.mountAt(l.name.Text).from.Text != "":
		b.differs(l.name.At, "the link %s is left out: a policy makes no links", l.name.Text)
	case sameOnHost:
		l.name.Optional = true
		b.grant(above.kind, l.name)
	default:
		b.policy.Grants = append(b.policy.Grants, policy.Grant{Kind: above.kind, Path: l.name, From: policy.Path{Text: from, Optional: true, At: l.name.At}})
	}
}

func (b *bwrapLine) addMounts() {
	var hidden []policy.Path
	for _, m := range b.mounts {
		switch {
		case m.kind == 0:
			if b.symbols.occurIn(m.to.Text) || b.mountAt(path.Dir(b.locate(m.to.Text))).from.Text != "" {
				hidden = append(hidden, m.to)
			}
		case m.from.Text == "":
			b.grant(m.kind, m.to)
		case m.from.Text == m.to.Text:
			b.grant(m.kind, m.from)
		default:
			b.policy.Grants = append(b.policy.Grants, policy.Grant{Kind: m.kind, Path: m.to, From: m.from})
		}
	}
	if hidden != nil {
		b.policy.Denials = []policy.Denial{{Paths: hidden}}
	}
	for _, l := range b.links {
		b.addLink(l)
	}
	if (!b.hasProc || !b.hasDev) && b.mountAt("/").from.Text != "/" {
		b.differs(diag.Range{}, "every sandbox has a /proc and a minimal /dev of its own, which the original does not both ask for")
	}
	if b.chdir.Text == "" {
		return
	}
	if dir := b.destination(b.chdir); b.mountAt(dir.Text).kind != 0 {
		b.policy.WorkingDir = dir
	} else {
		b.differs(dir.At, "--chdir is left out: %s lies in no grant", dir.Text)
	}
}
