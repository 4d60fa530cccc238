package conformance

import (
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv/seatbelt"
	"github.com/cordonc/cordonc/policy"
)

const macScratch = "/scratch"

// mac is a scenario under its profile.
type mac struct {
	*faults
	*policy.Resolved
	profile  *seatbelt.Profile
	problems diag.List
}

func (m mac) kind(name string) host.Kind {
	kind, _ := m.Host.Files.Kind(name)
	return kind
}

func (m mac) allows(operation, name string, kind host.Kind) bool {
	vnode := [...]string{host.Missing: "REGULAR-FILE", host.File: "REGULAR-FILE", host.Dir: "DIRECTORY", host.Link: "SYMLINK", host.Socket: "SOCKET"}[kind]
	return m.profile.Allows(seatbelt.Request{Operation: operation, Path: name, Vnode: vnode})
}

// walk resolves a path as the kernel does, which asks the profile about each link.
func (m mac) walk(name string) (end string, passable, plain bool) {
	end, passable = "/", true
	for names, links := strings.Split(name, "/"), 0; len(names) > 0; {
		if m.kind(end) != host.Dir || links > 32 {
			return end, false, false
		}
		next := path.Join(end, names[0])
		if names = names[1:]; m.kind(next) != host.Link {
			end = next
			continue
		}
		links, passable = links+1, passable && m.allows("file-read-metadata", next, host.Link)
		target, _ := m.Host.Files.ReadLink(next)
		if names = append(strings.Split(target, "/"), names...); path.IsAbs(target) {
			end = "/"
		}
	}
	return end, passable, true
}

func (m mac) access(name string) policy.Access {
	switch {
	case m.allows("file-write-data", name, host.File):
		return policy.CanWrite
	case m.allows("file-read-data", name, host.File):
		return policy.CanRead
	}
	return policy.NoAccess
}

func (m mac) warns(code string) bool {
	return slices.ContainsFunc(m.problems, func(d diag.Diagnostic) bool { return d.Code == code })
}

// mayBeStricter reports whether something reported says that a path gets less than Decide gives it.
func (m mac) mayBeStricter(name string) bool {
	for _, grant := range m.Grants {
		if paths.Within(name, grant.Path) && grant.Origin == policy.FromPreset && grant.Kind != policy.ReadOnly && m.warns("widened-pattern") {
			return true
		}
	}
	return false
}

func (m mac) checkAccess(name string) {
	end, passable, plain := m.walk(name)
	if !plain {
		return
	}
	kind, want := m.kind(end), decided(m.Resolved, name)
	if kind == host.Socket {
		d := m.Decide(policy.Dial(name))
		if got := passable && m.allows("network-outbound", end, kind); got != (d.Verdict == policy.Allow) {
			m.add("connect to %+q: allowed is %v, but %s", name, got, d.Reason)
		}
		return
	}
	for operation, needs := range map[string]policy.Access{
		"file-read-data": policy.CanRead, "process-exec*": policy.CanRead, "file-write-data": policy.CanWrite, "file-write-mode": policy.CanWrite,
	} {
		if got := passable && m.allows(operation, end, kind); got != (want >= needs) && (got || !m.mayBeStricter(end)) {
			m.add("%s %+q: allowed is %v, but Decide gives %s", operation, name, got, want)
		}
	}

	if end != name {
		return
	}
	anchors := slices.ContainsFunc(m.Rules, func(rule *policy.Rule) bool {
		return paths.Within(norm.NFC.String(rule.Anchor), norm.NFC.String(name))
	})
	pinned := anchors || holdsSomething(m.Resolved, name) || kind == host.Dir && m.warns("pinned-directory")
	for _, operation := range []string{"file-write-create", "file-write-unlink"} {
		if got := m.allows(operation, name, kind); got != (want == policy.CanWrite) && (got || !pinned && !m.mayBeStricter(name)) {
			m.add("%s %+q: allowed is %v, but Decide gives %s", operation, name, got, want)
		}
	}
}

// checkRename checks that a rename of a directory changes the access to nothing in it, present or future.
func (m mac) checkRename(from, to string, list []string) {
	if paths.Within(to, from) || !m.allows("file-write-unlink", from, host.Dir) || !m.allows("file-write-create", to, host.Dir) {
		return
	}
	for _, name := range list {
		if !paths.Within(name, from) || m.kind(path.Dir(name)) != host.Dir {
			continue
		}
		moved := paths.Rebase(name, from, to)
		before, after := m.Look(name), m.Look(moved)
		if rule := before.Rule; rule != nil && m.access(moved) > before.Access && (m.kind(name) != host.Missing || !reported(m.problems, enforce.DeniedPathCreation, rule.Entry.At)) {
			m.add("renaming %+q to %+q sheds the protection of %+q", from, to, name)
		}
		if rule := after.Rule; rule != nil && m.access(name) == policy.CanWrite && !reported(m.problems, enforce.DeniedPathCreation, rule.Entry.At) {
			m.add("renaming %+q to %+q creates %+q", from, to, moved)
		}
	}
}

func TestSBPLAgreesWithDecide(t *testing.T) {
	refused := 0
	eachInMemory(t, host.Darwin, traits{links: true}, func(s *scenario, r *policy.Resolved) (found faults) {
		compiled, problems := sbpl.Compile(r)
		text, _ := compiled.For(sbpl.Launch{Scratch: macScratch})
		if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool {
			return d.Level == diag.Error && strings.Contains(d.Message, `\nline`) && !d.Gap
		}) {
			refused++
			return nil
		}
		profile, err := seatbelt.Parse(text)
		if err != nil {
			found.add("%v in\n%s", err, text)
			return found
		}
		m, list := mac{&found, r, profile, problems}, s.paths(r)
		for _, grant := range r.Grants {
			if grant.Kind == policy.Tmpfs && !reported(problems, enforce.TmpfsOnHost, grant.At) {
				found.add("the tmpfs at %+q is not reported", grant.Path)
			}
		}
		for _, name := range list {
			m.checkAccess(name)
		}
		for _, dir := range s.ofKind(host.Dir) {
			m.checkRename(dir, macScratch+"/moved", list)
			for range 6 {
				if to := s.inSomeDir(); m.kind(to) == host.Missing {
					m.checkRename(dir, to, list)
				}
			}
		}
		return found
	})
	t.Logf("%d cases, of which %d were refused for a newline in a path", *caseCount, refused)
}
