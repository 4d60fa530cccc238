package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// srtPath is an entry of one of srt's lists of paths.
type srtPath struct {
	policy.Path
	// inexact says that Text matches more than the entry did, which is safe only in a deny.
	inexact bool
}

func (p srtPath) isPattern() bool { return strings.Contains(p.Text, "*") }

// alwaysProtected are the names below the current directory that srt keeps from being written, whatever its settings say.
var alwaysProtected = []string{
	".bash_profile", ".bashrc", ".claude/agents", ".claude/commands", ".git/hooks", ".gitconfig", ".gitmodules",
	".idea", ".mcp.json", ".profile", ".ripgreprc", ".vscode", ".zprofile", ".zshrc",
}

func (s *srtSettings) readFilesystem(section setting) {
	into := func(list *[]srtPath) func(setting) {
		return func(v setting) {
			for _, item := range v.items() {
				*list = append(*list, s.entry(item))
			}
		}
	}
	section.read(readers{
		"denyRead": into(&s.denyRead), "allowRead": into(&s.allowRead), "allowWrite": into(&s.allowWrite), "denyWrite": into(&s.denyWrite),
		"allowGitConfig": func(v setting) { s.allowGitConfig = v.isOn() },
		"disabled":       func(v setting) { s.filesOpen = v.isOn() },
		"default":        func(v setting) { s.writeDefault = v.allowOrDeny() },

		"allowManagedReadPathsOnly": noEffect,
	})
}

// entry reads a path, or an object that marks one as literal.
func (s *srtSettings) entry(item setting) srtPath {
	if !item.isObject() {
		return s.path(item.text(), s.root)
	}
	name, literal := diag.Name{At: item.at}, false
	item.read(readers{"path": func(v setting) { name = v.text() }, "literal": func(v setting) { literal = v.isOn() }})
	if !literal || name.Text == "" || strings.Contains(name.Text, "*") {
		p := s.path(name, s.root)
		p.inexact = true
		return p
	}
	return srtPath{Path: policy.Path{Text: s.absolute(name.Text, s.root), At: name.At}}
}

func (s *srtSettings) absolute(text, dir string) string {
	if text == "~" || strings.HasPrefix(text, "~/") {
		text = s.symbols.home() + text[1:]
	}
	return s.symbols.absolute(text, dir)
}

// path reads a glob. A policy's pattern covers all below each match, and has no wildcard but "*" and "**".
func (s *srtSettings) path(name diag.Name, dir string) srtPath {
	if name.Text == "" {
		s.fail(name.At, "the path is empty")
	}
	exact := cmp.Or(strings.TrimSuffix(s.absolute(name.Text, dir), "/**"), "/")
	text := exact
	if strings.ContainsAny(text, "*?[") {
		text = regexp.MustCompile(`\**((\?|\[[^/]*\]|\{[^/]*\})\**)+`).ReplaceAllString(text, "*")
		text = regexp.MustCompile(`/\*\*+([^/*])`).ReplaceAllString(text, "/**/*$1")
		text = regexp.MustCompile(`([^/*])\*\*+$`).ReplaceAllString(text, "$1*")
	}
	return srtPath{policy.Path{Text: text, At: name.At}, text != exact}
}

func (s *srtSettings) addFiles() {
	if s.filesOpen {
		s.denyRead, s.denyWrite = nil, nil
	}
	if s.filesOpen || cmp.Or(s.writeDefault, s.globalDefault) == "allow" {
		s.allowWrite = []srtPath{{Path: policy.Path{Text: "/"}}, {Path: policy.Path{Text: "/tmp"}}}
	} else {
		for _, name := range alwaysProtected {
			s.protect("**/" + name)
		}
		s.differs(diag.Range{}, "deny_write includes what srt always protects. On Linux srt passes over new repositories and node_modules, "+
			"for which git clone or npm install may need a deny_write_except")
		if !s.allowGitConfig {
			s.protect("**/.git/config")
		}
	}
	writable := s.addGrants()
	for _, p := range s.denyWrite {
		s.policy.DenyWrite = append(s.policy.DenyWrite, s.denied(p))
	}
	readable := slices.DeleteFunc(s.allowRead, func(p srtPath) bool {
		if p.inexact {
			s.differs(p.At, "this entry of allowRead is left out: a pattern has no wildcard but * and **")
		}
		return p.inexact
	})
	// An exception opens every deny of its body, so a deny that has any gets a group of its own.
	var plain policy.Denial
	for _, p := range s.denyRead {
		if slices.ContainsFunc(readable, func(allowed srtPath) bool { return allowed.Text == p.Text }) {
			continue
		} else if except := s.reopened(p, slices.Concat(readable, writable)); except != nil {
			s.policy.Denials = append(s.policy.Denials, policy.Denial{Paths: []policy.Path{s.denied(p)}, Except: except})
		} else {
			plain.Paths = append(plain.Paths, s.denied(p))
		}
	}
	for _, p := range s.secretFiles {
		plain.Paths = append(plain.Paths, s.denied(p))
	}
	if plain.Paths != nil {
		s.policy.Denials = append(s.policy.Denials, plain)
	}
}

func (s *srtSettings) protect(pattern string) {
	s.denyWrite = append(s.denyWrite, srtPath{Path: policy.Path{Text: s.absolute(pattern, s.symbols.cwd())}})
}

func (s *srtSettings) denied(p srtPath) policy.Path {
	if p.inexact {
		s.differs(p.At, "this is denied as %s, which may match more: a pattern has no wildcard but * and **", p.Text)
	}
	return p.Path
}

// addGrants makes everything readable, and returns the entries of allowWrite that became grants.
func (s *srtSettings) addGrants() (writable []srtPath) {
	for _, p := range s.allowWrite {
		if p.isPattern() || p.inexact {
			s.differs(p.At, "this pattern is not made writable, as in srt on Linux: a grant takes no wildcard")
			continue
		}
		writable = append(writable, p)
		// srt passes over a path that does not exist.
		p.Optional = p.Text != "/" && p.Text != s.absolute(".", s.symbols.cwd())
		s.grant(policy.ReadWrite, p.Path)
	}
	isWritable := func(dir string) bool {
		return slices.ContainsFunc(writable, func(p srtPath) bool { return paths.Within(dir, p.Text) })
	}
	// The baseline would hide the host's /tmp.
	for _, dir := range []string{"/", "/tmp"} {
		if !isWritable(dir) {
			s.grant(policy.ReadOnly, policy.Path{Text: dir})
		}
	}
	for _, dir := range []string{"/tmp/claude", "~/.npm/_logs", "~/.claude/debug"} {
		if !isWritable(dir) {
			s.grant(policy.ReadWrite, policy.Path{Text: dir, Optional: true})
		}
	}
	if !isWritable("/tmp") {
		// srt's own TMPDIR is /tmp/claude, which need not exist.
		s.policy.Branches = append(s.policy.Branches, policy.Branch{
			When: policy.Condition{Platform: host.Linux}, Body: policy.Policy{Env: []policy.EnvVar{{Name: "TMPDIR", Value: "/dev/shm"}}},
		})
	}
	return writable
}

// reopened returns the allowed paths that lie inside a deny. In srt, one that contains the deny does not lift it.
func (s *srtSettings) reopened(deny srtPath, allowed []srtPath) (except []policy.Path) {
	cwd := s.absolute(".", s.symbols.cwd())
	pattern := strings.NewReplacer(`\`, `\\`, "[", `\[`, "{", `\{`, "?", `\?`).Replace(s.locate(deny.Text))
	for _, p := range allowed {
		inside := false
		for dir := range paths.Upward(s.locate(p.Text)) {
			inside = inside || doublestar.MatchUnvalidated(pattern, dir)
		}
		if paths.Within(p.Text, cwd) && !paths.Within(deny.Text, cwd) {
			// Where a relative path lies depends on the launch. Projects are usually in the home directory.
			if inside = inside && s.locate(p.Text) != s.locate(deny.Text) || s.within("~", deny.Text); inside && deny.Text != "/" {
				s.differs(p.At, "%s is excepted from the deny of %s, so do not start the command above that directory", p.Text, deny.Text)
			}
		}
		if inside && p.Text != deny.Text {
			except = append(except, p.Path)
		}
	}
	if deny.Text == "/" {
		except = append(except, policy.Path{Text: "/dev"}, policy.Path{Text: "/proc"}, policy.Path{Text: "/sys"})
	}
	return except
}
