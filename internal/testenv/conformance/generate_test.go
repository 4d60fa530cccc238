package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

var (
	// The default is the least that gives each user, backend and scope a batch of live cases.
	caseCount = flag.Int("cases", 120, "how many random cases each test runs")
	firstSeed = flag.Int("first", 0, "the seed of the first case")
)

// node is a file of a tree.
type node struct {
	path   string
	kind   host.Kind
	target string
}

// String spells the file as [host.NewMemory] takes it.
func (n node) String() string {
	return n.path + [...]string{host.Dir: "/", host.Link: " -> " + n.target, host.Socket: "="}[n.kind]
}

// scenario is one case: a tree, and a policy about it.
type scenario struct {
	*rand.Rand
	seed   int
	top    string
	nodes  []node
	policy policy.Policy
	// names are those that the tree and the policy draw on. Each ends in the seed's
	// last digit, so that ten cases can share a sandbox and not match each other's patterns.
	names []string
	// entries spell the policy, for the report of a failure.
	entries []string
}

// traits say what a scenario may hold.
type traits struct{ links, mounts, noTmpfs bool }

func pick[T any](s *scenario, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scenario) oneIn(n int) bool { return s.IntN(n) == 0 }

func newRandom(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// newScenario returns a scenario under root that has its names, but no tree or policy yet.
func newScenario(random *rand.Rand, seed int, root string) *scenario {
	s := &scenario{Rand: random, seed: seed, top: fmt.Sprint(root, "/case", seed%10)}
	odd := []string{"e\u0301te\u0301", "caf\u00e9", "a b", `q"'`, "$(x)", `b\n`, "-n", "漢字", "x+(y|z)^", "new\nline"}
	for _, name := range []string{"a", "ab", ".env", pick(s, odd...), pick(s, odd[:3]...)} {
		s.names = append(s.names, fmt.Sprint(name, seed%10))
	}
	return s
}

// generate makes the first scenario of a seed that the compiler accepts, under root.
func generate(seed int, root string, has traits, accepts func(*scenario) bool) *scenario {
	for random := newRandom(seed); ; {
		s := newScenario(random, seed, root)
		s.growTree(has)
		s.writePolicy(has)
		if accepts(s) {
			return s
		}
	}
}

func (s *scenario) growTree(has traits) {
	s.nodes = []node{{path: s.top, kind: host.Dir}}
	for range 10 + s.IntN(14) {
		n := node{path: s.inSomeDir(), kind: pick(s, host.Dir, host.Dir, host.File, host.File, host.File)}
		if s.oneIn(16) {
			n.kind = host.Socket
		}
		if has.links && len(s.nodes) > 4 && s.oneIn(4) {
			n.kind, n.target = host.Link, pick(s, s.existing(), s.existing(), s.existing(), s.inSomeDir())
			if !s.oneIn(3) {
				n.target, _ = filepath.Rel(path.Dir(n.path), n.target)
			}
		}
		if !slices.ContainsFunc(s.nodes, func(other node) bool { return other.path == n.path }) {
			s.nodes = append(s.nodes, n)
		}
	}
}

func (s *scenario) ofKind(kind host.Kind) (list []string) {
	for _, n := range s.nodes {
		if n.kind == kind {
			list = append(list, n.path)
		}
	}
	return list
}

func (s *scenario) existing() string  { return pick(s, s.nodes...).path }
func (s *scenario) someDir() string   { return pick(s, s.ofKind(host.Dir)...) }
func (s *scenario) inSomeDir() string { return s.someDir() + "/" + pick(s, s.names...) }

// somePath returns a path that mostly exists, and may lead through a link or a mount.
func (s *scenario) somePath() string {
	name := s.existing()
	for _, grant := range s.policy.Grants {
		if from := grant.From.Text; grant.IsMount() && paths.Within(norm.NFC.String(name), from) && s.oneIn(2) {
			return paths.Rebase(norm.NFC.String(name), from, grant.Path.Text)
		}
	}
	if links := s.ofKind(host.Link); len(links) > 0 && s.oneIn(6) {
		return pick(s, links...) + "/" + pick(s, s.names...)
	}
	return pick(s, name, name, name, name, name, s.inSomeDir())
}

// pattern returns a path with some of its names made wild.
func (s *scenario) pattern() string {
	names := strings.Split(strings.TrimPrefix(norm.NFC.String(s.somePath()), s.top), "/")[1:]
	if len(names) == 0 {
		names = []string{norm.NFC.String(pick(s, s.names...))}
	}
	if s.oneIn(2) {
		return s.top + "/" + strings.Join(names, "/")
	}
	last := []rune(names[len(names)-1])
	tag := string(last[len(last)-1])
	for i, name := range names[:len(names)-1] {
		names[i] = pick(s, name, name, name, "*", "**")
	}
	names[len(names)-1] = pick(s, string(last), string(last), string(last[0])+"*"+tag, "*"+string(last[1:]), strings.ToUpper(string(last[0]))+"*"+tag)
	if s.oneIn(2) {
		return "**/" + strings.Join(names[max(0, len(names)-pick(s, 1, 1, 2)):], "/")
	}
	return s.top + pick(s, "/", "/", "/**/") + strings.Join(names, "/") + pick(s, "", "", "", "/*", "/**")
}

func (s *scenario) patterns(attribute string, count int) (list []policy.Path) {
	for range count {
		list = append(list, s.entry(attribute, s.pattern()))
	}
	return list
}

// entry composes accents, as loading a policy does, and gives the path a place of its own.
func (s *scenario) entry(attribute, text string) policy.Path {
	text = norm.NFC.String(text)
	s.entries = append(s.entries, fmt.Sprintf("%s %+q", attribute, text))
	return policy.Path{Text: text, At: diag.Label(fmt.Sprint("entry-", s.seed, "-", len(s.entries)), text)}
}

func (s *scenario) writePolicy(has traits) {
	if !s.oneIn(3) {
		s.grant(policy.Grant{Kind: pick(s, policy.ReadWrite, policy.ReadWrite, policy.ReadWrite, policy.ReadOnly)}, s.top, "")
	}
	for range 1 + s.IntN(5) {
		grant := policy.Grant{Kind: pick(s, policy.ReadOnly, policy.ReadWrite), Origin: pick(s, policy.FromFile, policy.FromFile, policy.FromFile, policy.FromPreset)}
		switch {
		case !has.noTmpfs && s.oneIn(7):
			grant.Kind = policy.Tmpfs
			s.grant(grant, s.someDir(), "")
		case has.mounts && s.oneIn(4):
			s.grant(grant, pick(s, s.existing(), s.someDir(), s.top+"-mounts/"+pick(s, s.names[:2]...)), pick(s, s.someDir(), s.existing()))
		default:
			s.grant(grant, pick(s, s.someDir(), s.existing(), s.existing(), s.existing()+"/"+s.names[0]), "")
		}
	}
	for _, socket := range s.ofKind(host.Socket) {
		if s.oneIn(2) {
			s.grant(policy.Grant{Kind: policy.Socket}, socket, "")
		}
	}
	for body := range pick(s, 0, 1, 1, 1, 2) {
		s.policy.Denials = append(s.policy.Denials, policy.Denial{
			Paths: s.patterns(fmt.Sprint("deny#", body), 1+s.IntN(3)), Except: s.patterns(fmt.Sprint("deny_except#", body), s.IntN(3)),
		})
	}
	s.denyWrites()
}

// denyWrites adds a deny_write, which at times has exceptions.
func (s *scenario) denyWrites() {
	s.policy.DenyWrite = s.patterns("deny_write", s.IntN(3))
	if len(s.policy.DenyWrite) > 0 && s.oneIn(2) {
		excepting := policy.Denial{Paths: s.policy.DenyWrite, Except: s.patterns("deny_write_except", 1+s.IntN(2)), WritesOnly: true}
		s.policy.Denials, s.policy.DenyWrite = append(s.policy.Denials, excepting), nil
	}
}

// grant adds a grant unless its path has one, which lint would refuse.
func (s *scenario) grant(grant policy.Grant, at, from string) {
	if slices.ContainsFunc(s.policy.Grants, func(other policy.Grant) bool { return other.Path.Text == norm.NFC.String(at) }) {
		return
	}
	grant.Path = s.entry(grant.Origin.String()+" "+grant.Kind.String(), at)
	if from != "" {
		grant.From = s.entry("  from", from)
	}
	s.policy.Grants = append(s.policy.Grants, grant)
}

func (s *scenario) listing() (lines []string) {
	for _, n := range s.nodes {
		lines = append(lines, n.String())
	}
	slices.Sort(lines)
	return lines
}

// resolveInMemory resolves a policy about the scenario's tree, and reports whether it is fit to enforce.
func (s *scenario) resolveInMemory(p policy.Policy, system host.OS) (*policy.Resolved, bool) {
	r, problems := policy.Resolve(p, host.Host{OS: system, Arch: host.AMD64, Files: host.NewMemory(s.listing()...)}, policy.ResolveOptions{})
	return r, problems.Err() == nil && len(r.Missing()) == 0
}

// paths returns the tree's paths and the unused names in its directories, also by way of each link and mount.
func (s *scenario) paths(r *policy.Resolved) (list []string) {
	for _, n := range s.nodes {
		own := []string{n.path}
		for _, name := range s.names {
			if n.kind == host.Dir || n.kind == host.Link {
				own = append(own, n.path+"/"+name)
			}
		}
		for _, name := range own {
			list = append(append(list, name), r.Names(name)...)
		}
	}
	slices.SortFunc(list, paths.Compare)
	return slices.Compact(list)
}

func (s *scenario) String() string {
	var out strings.Builder
	for _, line := range s.listing() {
		fmt.Fprintf(&out, "  %+q\n", line)
	}
	return fmt.Sprintf("-first %d -cases 1\n%s  %s", s.seed, &out, strings.Join(s.entries, "\n  "))
}

// reported reports whether a problem with the code is about one of the places.
func reported(problems diag.List, gap enforce.Gap, places ...diag.Range) bool {
	return slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code == string(gap.Name) && slices.Contains(places, d.At) })
}

// holdsSomething reports whether a grant or a rule's file lies at or under a path of the host.
func holdsSomething(r *policy.Resolved, hostPath string) bool {
	within := func(name string) bool { return name != "" && paths.Within(name, hostPath) }
	return slices.ContainsFunc(r.Matches, func(match policy.Match) bool { return within(match.Path) }) ||
		slices.ContainsFunc(r.Grants, func(grant policy.ResolvedGrant) bool {
			above := r.Above(grant.Path)
			return within(grant.Source) || above != nil && above.Source != "" && within(paths.Rebase(grant.Path, above.Path, above.Source))
		})
}
