package importer

import (
	"maps"
	"path/filepath"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// readClaudeCode reads the two keys of Claude Code's settings from which it configures srt.
func (s *srtSettings) readClaudeCode(members []setting) {
	cwd := s.symbols.cwd()
	if filepath.Dir(paths.RealAbs(s.file.Name)) == paths.Real(filepath.Join(s.host.Home, ".claude")) {
		s.root = s.symbols.home() + "/.claude"
	}
	s.allowWrite = append(s.allowWrite, s.path(diag.Name{Text: "."}, cwd))
	// A command must not change the agent's settings, nor make the project look like a bare repository with hooks.
	for _, pattern := range []string{".claude", "~/.claude", "HEAD"} {
		s.protect(pattern)
	}
	sandbox := s.readers()
	maps.Copy(sandbox, readers{
		"enabled": func(v setting) {
			if !v.isOn() {
				s.differs(v.at, "the sandbox is switched off here, and the policy is what it would be if it were on")
			}
		},
		"excludedCommands":         leftOut("no command runs outside the sandbox"),
		"allowUnsandboxedCommands": leftOut("no command runs outside the sandbox"),

		"autoAllowBashIfSandboxed": noEffect, "failIfUnavailable": noEffect, "enabledPlatforms": noEffect,
	})
	for _, member := range members {
		switch member.name {
		case "sandbox":
			member.read(sandbox)
		case "permissions":
			s.readPermissions(member)
		case "env":
			s.file.Conceal(member.expr.Range().Start.Byte, member.expr.Range().End.Byte)
			leftOut("it may contain secrets; the caller's variables are passed on")(member)
		case "filesystem", "network", "credentials":
			s.fail(member.at, `in Claude Code's settings, %q belongs inside "sandbox"`, member.name)
		}
	}
}

func (s *srtSettings) readPermissions(section setting) {
	section.read(readers{
		"allow": func(v setting) { s.readRules(v, true) },
		"deny":  func(v setting) { s.readRules(v, false) },
		"ask":   leftOut("the agent asks these questions, and not its sandbox"),
		"additionalDirectories": func(v setting) {
			for _, name := range v.texts() {
				s.differs(name.At, "%s is writable, though some versions of Claude Code let commands only read it", name.Text)
				s.allowWrite = append(s.allowWrite, s.path(name, s.symbols.cwd()))
			}
		},
		"blockReadsOutsideWorkingDirectories": lost(`replace the grant of "/" with what the command needs`),

		"defaultMode": noEffect, "disableBypassPermissionsMode": noEffect, "disableAutoMode": noEffect,
	})
}

// readRules reads rules such as "Read(./.env)". Only those for files and domains reach the sandbox.
func (s *srtSettings) readRules(list setting, allow bool) {
	for _, rule := range list.texts() {
		tool, rest, _ := strings.Cut(rule.Text, "(")
		subject := diag.Name{Text: strings.TrimSuffix(rest, ")"), At: rule.At}
		domain, isDomain := strings.CutPrefix(subject.Text, "domain:")
		switch isFile := subject.Text != ""; {
		case tool == "WebFetch" && isDomain && allow:
			s.allowedDomains = append(s.allowedDomains, diag.Name{Text: domain, At: rule.At})
		case tool == "WebFetch" && isDomain:
			s.deniedDomains = append(s.deniedDomains, diag.Name{Text: domain, At: rule.At})
		case tool == "Edit" && isFile && allow:
			s.allowWrite = append(s.allowWrite, s.rulePath(subject))
		case allow:
		case isFile && (tool == "Read" || tool == "Edit" || tool == "Write"):
			// As in .gitignore, a name without a directory matches at any depth.
			if name := strings.TrimSuffix(strings.TrimSuffix(subject.Text, "/**"), "/"); name != "" && name != "~" && name != "." && !strings.Contains(name, "/") {
				subject.Text = "**/" + name
			}
			if tool == "Read" {
				s.denyRead = append(s.denyRead, s.rulePath(subject))
			} else {
				s.denyWrite = append(s.denyWrite, s.rulePath(subject))
			}
		default:
			s.differs(rule.At, "this rule for %s is left out: the agent enforces it, and not its sandbox", tool)
		}
	}
}

// rulePath reads the path of a rule, where "//" starts an absolute one and "/" starts at the settings' root.
func (s *srtSettings) rulePath(name diag.Name) srtPath {
	if strings.HasPrefix(name.Text, "/") && !strings.HasPrefix(name.Text, "//") {
		return s.path(diag.Name{Text: "." + name.Text, At: name.At}, s.root)
	}
	return s.path(name, s.symbols.cwd())
}
