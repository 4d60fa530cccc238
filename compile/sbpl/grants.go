package sbpl

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// access returns what a grant gives to the host's files at its own path.
// A mount covers them, and cordonc run stands in for the baseline's scratch space.
func access(grant *policy.ResolvedGrant) policy.Access {
	switch {
	case grant == nil || grant.Source != grant.Path:
		return policy.NoAccess
	case grant.Kind == policy.ReadOnly || grant.Kind == policy.Socket:
		return policy.CanRead
	}
	return policy.CanWrite
}

// layer contains the grants that lie inside the same number of others, by the access that they give or take.
type layer struct {
	read, write, unwrite, cover []form
}

// grants writes each layer after the one around it, so that the deepest grant decides.
func (c *compiler) grants() {
	layers := make([]layer, 1)
	var sockets, devices []form
	for _, grant := range c.Grants {
		depth := 1
		for above := c.Above(grant.Path); above != nil; above = c.Above(above.Path) {
			depth++
		}
		for len(layers) <= depth {
			layers = append(layers, layer{})
		}
		c.place(&layers[depth], &grant)

		switch {
		case grant.Renames() && grant.Entry.IsMount():
			c.diags.Add(enforce.MountRename.At(grant.At, "macOS cannot show %s at %s", grant.Source, grant.Path))
			if source := c.subpath(grant.Source, grant.At); grant.Kind == policy.ReadWrite {
				layers[0].write = append(layers[0].write, source)
			} else {
				layers[0].read = append(layers[0].read, source)
			}
		case grant.Kind == policy.Tmpfs && grant.Origin != policy.FromBaseline:
			c.reportTmpfs(&grant)
		case grant.Kind == policy.Socket && c.Look(grant.Path).Access > policy.NoAccess:
			sockets = append(sockets, c.literal(grant.Path, grant.At))
		case grant.Kind == policy.Device:
			devices = append(devices, c.subpath(grant.Path, grant.At))
		}
	}

	c.section("Grants. One that lies inside another comes after it, and wins.")
	for _, l := range layers {
		c.allow(reading, l.read...)
		c.allow(readWriting, l.write...)
		c.deny(writing, l.unwrite...)
		c.deny(readWriting, l.cover...)
	}
	c.allow("network-outbound", sockets...)
	c.allow("file-ioctl", devices...)
	c.section("The directories and links on the way to a grant can be passed, but not listed.")
	c.allow("file-read-metadata", c.literals(c.ways())...)
}

// place adds a grant to its layer, unless the grant around it gives the same.
func (c *compiler) place(l *layer, grant *policy.ResolvedGrant) {
	above := c.Above(grant.Path)
	own, around := access(grant), access(above)
	// A workspace inside a tmpfs is what a reviewer looks for, so it stays even though it adds nothing here.
	if own == around && (own == policy.NoAccess || above.Kind != policy.Tmpfs) {
		return
	}
	filter := c.subpath(grant.Path, grant.At)
	switch {
	case own == policy.NoAccess:
		l.cover = append(l.cover, filter)
	case own == policy.CanWrite:
		l.write = append(l.write, filter)
	case around == policy.CanWrite:
		l.unwrite = append(l.unwrite, filter)
	default:
		l.read = append(l.read, filter)
	}
}

func (c *compiler) reportTmpfs(grant *policy.ResolvedGrant) {
	const message = "tmpfs gives access to the real %s on macOS"
	temporary := []string{"/private/tmp", "/private/var/tmp", "/private/var/folders"}
	if slices.ContainsFunc(temporary, func(dir string) bool { return paths.Within(grant.Path, dir) }) {
		warning := diag.Warningf(grant.At, message, grant.Path)
		warning.Code, warning.Detail = string(enforce.TmpfsOnHost.Name), "other programs' files there can be read and changed, and the command's own stay"
		c.diags.Add(warning)
		return
	}
	c.diags.Add(enforce.TmpfsOnHost.At(grant.At, message, grant.Path))
}

// ways returns the paths that the command must be able to stat in order to reach what it may read.
func (c *compiler) ways() places {
	ways := places{}
	for _, grant := range c.Grants {
		if c.Look(grant.Path).Access > policy.NoAccess && grant.Source != "" {
			ways.addAbove(grant.Source, grant.At)
		}
	}
	for _, link := range c.Links() {
		if view := c.Look(link.Path); view.Source == "" || view.Access > policy.NoAccess {
			ways.add(link.Path, diag.Range{}).addAbove(link.Path, diag.Range{})
		}
	}
	for _, match := range c.Matches {
		if view := c.Look(match.Path); view.Exception != nil && view.Access > policy.NoAccess {
			ways.addAbove(match.Path, view.Exception.Entry.At)
		}
	}
	for name := range ways {
		if view := c.Look(name); view.Access > policy.NoAccess && access(view.Grant) > policy.NoAccess {
			delete(ways, name)
		}
	}
	return ways
}

func isFile(grant *policy.ResolvedGrant) bool {
	return grant.File != host.Missing && !grant.File.IsDir()
}

// dataVolume is where macOS stores what it shows at /Users and the like. Seatbelt never sees files under this name.
const dataVolume = "/System/Volumes/Data/"

// checkSpelling refuses a protection that would match nothing.
func (c *compiler) checkSpelling(rule *policy.Rule) {
	if rest, found := strings.CutPrefix(rule.Anchor, dataVolume); found && !paths.Within("/"+rest, "/home") {
		c.diags.Add(diag.Errorf(rule.Entry.At, "macOS does not enforce protections of paths under %s", dataVolume).WithHint("write %q", "/"+rest))
	}
}

// outermost returns the grants less those inside another.
func outermost(grants []policy.ResolvedGrant) []policy.ResolvedGrant {
	return paths.Outermost(grants, func(grant policy.ResolvedGrant) string { return grant.Source })
}
