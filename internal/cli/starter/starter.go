// Package starter writes a first policy for a project.
//
// It looks only at which files exist. Nothing that they say, and none of their
// names, reaches the policy, so a project cannot choose its own permissions.
package starter

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
)

//go:embed policy.hcl.in
var template string

// toolchain is a preset, the names at the top of a project that call for it, and a command to try.
type toolchain struct {
	preset, command string
	markers         []string
}

var toolchains = []toolchain{
	{"bun", "bun test", []string{"bun.lock", "bun.lockb", "bunfig.toml"}},
	{"deno", "deno test", []string{"deno.json", "deno.jsonc", "deno.lock"}},
	{"node", "npm test", []string{"package.json"}},
	{"python", "python3 -m unittest", []string{"pyproject.toml", "setup.py", "requirements*.txt", "Pipfile"}},
	{"go", "go test ./...", []string{"go.mod", "go.work"}},
	{"rust", "cargo test", []string{"Cargo.toml"}},
	{"ruby", "bundle check", []string{"Gemfile", "*.gemspec"}},
	{"elixir", "mix test", []string{"mix.exs"}},
	{"java", "./mvnw test", []string{"mvnw"}},
	{"java", "./gradlew test", []string{"gradlew"}},
	{"java", "mvn test", []string{"pom.xml"}},
	{"java", "gradle test", []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}},
	{"dotnet", "dotnet test", []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj", "Directory.Build.props"}},
	{"browser", "sh", []string{"playwright.config.*", ".puppeteerrc*", "puppeteer.config.*", "karma.conf.*"}},
	{"brew", "sh", []string{"Brewfile"}},
}

// Policy is a first policy.
type Policy struct {
	Text    string
	Presets []string
	// Command is one that the project probably has a use for.
	Command string
}

// For returns the policy for the project at an absolute path of the host.
func For(h host.Host, dir string) (Policy, error) {
	entries, err := h.Files.ReadDir(dir)
	if err != nil {
		return Policy{}, err
	}
	present := func(marker string) bool {
		return slices.ContainsFunc(entries, func(entry host.Entry) bool {
			matches, _ := path.Match(marker, entry.Name)
			return matches
		})
	}
	p := Policy{Command: "sh"}
	for _, tools := range toolchains {
		if slices.ContainsFunc(tools.markers, present) && !slices.Contains(p.Presets, tools.preset) {
			if p.Presets = append(p.Presets, tools.preset); len(p.Presets) == 1 {
				p.Command = tools.command
			}
		}
	}
	protected := `"./policy.hcl"`
	if _, found := gitinfo.Find(h, dir); found {
		p.Presets = append(p.Presets, "git")
		protected += `, "./.git/hooks/pre-commit"`
	}
	p.Presets = append(p.Presets, "autorun", "secrets")

	var uses strings.Builder
	for _, preset := range p.Presets {
		fmt.Fprintf(&uses, "use %q {}\n", preset)
	}
	p.Text = strings.NewReplacer("@COMMAND@", p.Command, "@USES@\n", uses.String(), "@PROTECTED@", protected).Replace(template)
	return p, nil
}
