package conformance

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// model is the meaning of a policy about a tree without links, written for plainness.
type model struct{ *scenario }

func under(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func source(grant policy.Grant) string {
	if grant.IsMount() {
		return grant.From.Text
	}
	return grant.Path.Text
}

func (m model) deepest(name string) (deepest policy.Grant) {
	for _, grant := range m.policy.Grants {
		if under(name, grant.Path.Text) && len(grant.Path.Text) > len(deepest.Path.Text) {
			deepest = grant
		}
	}
	// A preset's read-only grant gives way to a writable one of the user's around it.
	if presetReads(deepest) {
		if above := m.deepest(path.Dir(deepest.Path.Text)); above.Origin.Own() && above.Kind == policy.ReadWrite && source(above) == above.Path.Text {
			return above
		}
	}
	return deepest
}

func presetReads(grant policy.Grant) bool {
	return grant.Origin == policy.FromPreset && grant.Kind == policy.ReadOnly && source(grant) == grant.Path.Text
}

// floatsUnder reports whether patterns that start with "**/" apply under a grant.
func (m model) floatsUnder(grant policy.Grant) bool {
	return grant.Origin.Own() || presetReads(grant) && !grant.Path.Optional
}

func (m model) access(name string) policy.Access {
	grant := m.deepest(name)
	file := source(grant) + strings.TrimPrefix(name, grant.Path.Text)
	if grant.Kind == policy.Tmpfs && !grant.Origin.Own() {
		file = grant.Path.Text
	}
	frozen := m.covers(m.policy.DenyWrite, file)
	for _, denial := range m.policy.Denials {
		applies := m.covers(denial.Paths, file) && !m.covers(denial.Except, file)
		if frozen = frozen || applies; applies && !denial.WritesOnly {
			return policy.NoAccess
		}
	}
	switch {
	case grant.Kind == 0 || grant.Kind == policy.Socket && frozen:
		return policy.NoAccess
	case grant.Kind == policy.ReadOnly || frozen || source(grant) != grant.Path.Text && m.carvedOut(file, source(grant)):
		return policy.CanRead
	}
	return policy.CanWrite
}

// carvedOut reports whether a file is in a read-only part, below dir, of a writable grant.
func (m model) carvedOut(file, dir string) (readOnly bool) {
	carved := false
	for i := len(dir) + 1; i <= len(file); i++ {
		grant := m.deepest(file[:i])
		if grant.Path.Text != file[:i] || !under(file, file[:i]) || source(grant) != file[:i] || grant.Kind == policy.Tmpfs || grant.Kind == policy.Socket {
			continue
		}
		above := m.deepest(path.Dir(file[:i]))
		carved = carved || grant.Kind == policy.ReadOnly && above.Kind == policy.ReadWrite && source(above) == above.Path.Text
		readOnly = carved && grant.Kind == policy.ReadOnly
	}
	return readOnly
}

// covers reports whether a pattern matches a file, or a directory above it, under any of its names.
func (m model) covers(patterns []policy.Path, file string) bool {
	// Each name is kept with the place at which it starts.
	names := map[string]string{file: file}
	for _, grant := range m.policy.Grants {
		if under(file, source(grant)) && source(grant) != grant.Path.Text {
			names[grant.Path.Text+strings.TrimPrefix(file, source(grant))] = grant.Path.Text
		}
	}
	matches := func(pattern, name string) bool {
		return doublestar.MatchUnvalidated(strings.ReplaceAll(strings.TrimSuffix(pattern, "/**"), `\`, `\\`)+"/**", name)
	}
	for _, pattern := range patterns {
		for name, start := range names {
			if !pattern.Floats() && matches(pattern.Text, name) {
				return true
			}
			for _, grant := range m.policy.Grants {
				root := source(grant)
				if !pattern.Floats() || !m.floatsUnder(grant) || !under(start, root) {
					continue
				}
				if grant.Kind == policy.Socket || slices.ContainsFunc(m.ofKind(host.File), func(file string) bool { return norm.NFC.String(file) == root }) {
					if name == file && matches(path.Dir(root)+"/"+pattern.Text, root) {
						return true
					}
					continue
				}
				if matches(root+"/"+pattern.Text, name) {
					return true
				}
			}
		}
	}
	return false
}

func decided(r *policy.Resolved, name string) policy.Access {
	switch policy.Allow {
	case r.Decide(policy.Write(name)).Verdict:
		return policy.CanWrite
	case r.Decide(policy.Read(name)).Verdict:
		return policy.CanRead
	}
	return policy.NoAccess
}

// faults are the disagreements that a check has found.
type faults []string

func (f *faults) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// eachInMemory runs a check on every case, with its tree in memory.
func eachInMemory(t *testing.T, system host.OS, has traits, check func(*scenario, *policy.Resolved) faults) {
	t.Helper()
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*caseCount; seed++ {
		var r *policy.Resolved
		s := generate(seed, "/t", has, func(s *scenario) (fit bool) {
			r, fit = s.resolveInMemory(s.policy, system)
			return fit
		})
		if faults := check(s, r); len(faults) > 0 {
			t.Errorf("%d disagreements, the first: %s\n%s", len(faults), faults[0], s)
		}
	}
}

func TestDecideAgreesWithThePlainModel(t *testing.T) {
	eachInMemory(t, host.Linux, traits{mounts: true}, func(s *scenario, r *policy.Resolved) (found faults) {
		for _, name := range s.paths(r) {
			if view := r.Look(name); view.Grant != nil && !view.Grant.File.IsDir() && view.Grant.Path != name {
				continue
			}
			if got, want := decided(r, name), (model{s}).access(norm.NFC.String(name)); got != want {
				found.add("%+q: Decide gives %s, the model %s", name, got, want)
			}
		}
		return found
	})
}

func shuffled[T any](s *scenario, list []T) []T {
	list = slices.Clone(list)
	s.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func TestOrderChangesNoDecision(t *testing.T) {
	eachInMemory(t, host.Linux, traits{links: true, mounts: true}, func(s *scenario, r *policy.Resolved) (found faults) {
		p := policy.Policy{Grants: shuffled(s, s.policy.Grants), DenyWrite: shuffled(s, s.policy.DenyWrite)}
		for _, denial := range shuffled(s, s.policy.Denials) {
			p.Denials = append(p.Denials, policy.Denial{Paths: shuffled(s, denial.Paths), Except: shuffled(s, denial.Except), WritesOnly: denial.WritesOnly})
		}
		reordered, fit := s.resolveInMemory(p, host.Linux)
		for _, name := range s.paths(r) {
			if before, after := decided(r, name), decided(reordered, name); !fit || before != after {
				found.add("%+q: %s became %s; the policy is still fit: %v", name, before, after, fit)
			}
		}
		return found
	})
}

func TestAddingADenyHidesItsPathAndGrantsNothing(t *testing.T) {
	eachInMemory(t, host.Linux, traits{links: true, mounts: true}, func(s *scenario, r *policy.Resolved) (found faults) {
		named := s.somePath()
		more := policy.Policy{Denials: []policy.Denial{
			{Paths: []policy.Path{s.entry("added deny", named)}},
			{Paths: []policy.Path{s.entry("added deny", s.pattern())}, Except: []policy.Path{s.entry("added deny_except", s.pattern())}},
		}}
		stricter, _ := s.resolveInMemory(policy.Merge(s.policy, more), host.Linux)
		if d := stricter.Decide(policy.Read(named)); d.Verdict == policy.Allow && !d.Private {
			found.add("%+q can be read: %s", named, d.Reason)
		}
		for _, name := range s.paths(r) {
			if before, after := decided(r, name), decided(stricter, name); after > before {
				found.add("%+q: %s became %s", name, before, after)
			}
		}
		return found
	})
}
