package learn

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// preset says which commands a preset is for.
type preset struct {
	name string
	// programs are the base names that call for it, less any version.
	programs string
	// replaced are the user's caches and settings, for which the preset has its own or does without.
	replaced string
}

var presets = [...]preset{
	{"browser", "chromium chromium-browser chrome chrome-headless-shell headless_shell google-chrome firefox firefox-esr",
		"~/.config/chromium ~/.config/google-chrome ~/.cache/chromium ~/.cache/google-chrome ~/.mozilla ~/.config/mozilla ~/.cache/mozilla ~/.pki"},
	{"bun", "bun bunx", "~/.bun/install/cache ~/.npmrc"},
	{"claude", "claude", "~/.claude ~/.claude.json"},
	{"codex", "codex", "~/.codex"},
	{"deno", "deno", "~/.cache/deno ~/.npmrc"},
	{"dotnet", "dotnet", "~/.dotnet ~/.nuget ~/.templateengine ~/.local/share/NuGet"},
	{"elixir", "elixir mix iex", "~/.hex"},
	{"gemini", "gemini", "~/.gemini"},
	{"git", "git", "~/.gitconfig ~/.config/git /etc/gitconfig"},
	{"go", "go gofmt", "~/.cache/go-build ~/.config/go ~/go/pkg"},
	{"java", "java javac mvn mvnw gradle gradlew", "~/.m2 ~/.gradle"},
	{"node", "node npm npx pnpm yarn", "~/.npm ~/.npmrc ~/.yarn ~/.cache/pnpm ~/.local/share/pnpm/store"},
	{"python", "python pip uv", "~/.cache/pip ~/.cache/uv"},
	{"ruby", "ruby bundle gem", "~/.bundle/cache"},
	{"rust", "cargo rustc", "~/.cargo"},
}

func (p preset) isGit() bool { return p.name == "git" }

func (t *Trace) fittingPresets() (fitting []preset) {
	for _, p := range presets {
		for program := range t.programs {
			if slices.Contains(strings.Fields(p.programs), strings.TrimRight(program, "0123456789.")) {
				fitting = append(fitting, p)
				break
			}
		}
	}
	return fitting
}

func (t *Trace) isReplaced(file string, used []preset) bool {
	return slices.ContainsFunc(used, func(p preset) bool { return paths.WithinAny(t.fromHome(file), strings.Fields(p.replaced)) })
}

// obstructs reports whether a rule of the policy stands in the way of something that the command did.
func (t *Trace) obstructs(r *policy.Resolved) bool {
	for file, u := range t.files {
		if rule := r.HostCursor(file).Protection(false); rule != nil && rule.Cause != policy.PolicyFile &&
			(u.written || u.named || u.read && rule.Effect == policy.EffectDeny) {
			return true
		}
	}
	return false
}
