package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/internal/testenv"
)

func callersProject(t *testing.T, tools ...string) project {
	t.Parallel()
	return newProject(t, testenv.Caller(), tools...)
}

// quietly runs cordonc, which must succeed with nothing on stderr.
func (p project) quietly(args string) string {
	p.Helper()
	var stderr strings.Builder
	cmd := p.start(p.path("cordonc"), strings.Fields(args)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		p.Errorf("cordonc %s: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// adopt saves a policy, and checks it as its user would.
func (p project) adopt(name, text string) {
	p.Helper()
	p.files(name, text)
	p.quietly("fmt --check " + name)
	p.quietly("lint --fail-on note " + name)
	if strings.Contains(text, "\nexpect ") {
		p.quietly("test " + name)
	}
}

func (p project) read(name string) string {
	text, err := os.ReadFile(filepath.Join("../..", name))
	p.must(err)
	return string(text)
}

func TestPresetsAndExamplesAreClean(t *testing.T) {
	p := callersProject(t, "git")
	p.repository()
	p.outside("git worktree add -q ../linked")
	examples, _ := filepath.Glob("../../examples/*/policy.hcl")
	for _, dir := range []string{"project", "project/sub", "linked"} {
		for _, name := range presetNames() {
			p.in(dir).files(name+".cordon.hcl", fmt.Sprintf("use %q {}\n", name))
		}
		p.in(dir).quietly("lint --fail-on note")
	}
	for _, example := range examples {
		p.adopt("policy.hcl", p.read(strings.TrimPrefix(example, "../../")))
	}
	for _, block := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(p.read("docs/presets.md"), -1) {
		p.adopt("policy.hcl", block[1])
		p.inside("policy.hcl", "true")
	}
}

// A target that an example's comment leaves out must refuse it, or warn that it cannot do all of the job.
func TestExamplesBuildForTheTargetsThatTheyName(t *testing.T) {
	p := callersProject(t, "git")
	p.repository()
	examples, _ := filepath.Glob("../../examples/*/policy.hcl")
	for _, example := range examples {
		text := p.read(strings.TrimPrefix(example, "../../"))
		named := regexp.MustCompile(`(?m)^# Builds for: ([a-z, ]+)\.`).FindStringSubmatch(text)
		if named == nil {
			t.Fatalf("%s does not say which targets it builds for", example)
		}
		p.files("policy.hcl", text, "shop.ex", p.read("examples/elixir/shop.ex"))
		for _, target := range targets.Names[string]() {
			messages, err := p.start(p.path("cordonc"), "build", "policy.hcl", "--portable", "-o", "../built", "--target", target).CombinedOutput()
			serves := err == nil && !regexp.MustCompile("has no proxy|only cordonc eval").Match(messages)
			if listed := slices.Contains(strings.Split(named[1], ", "), target); serves != listed {
				t.Errorf("%s: its comment names %s: %t, but: %v\n%s", example, target, listed, err, messages)
			}
		}
	}
}

func TestInitWritesAPolicyThatDoesItsJob(t *testing.T) {
	eachProject(t, []string{"git", "npm", "python3", "go"}, func(p project) {
		p.files("package.json", `{"scripts": {"test": "echo passed"}}`, "go.mod", "module app\n", "requirements-dev.txt", "",
			"Cargo.toml", "", "Gemfile", "", "mix.exs", "", "Brewfile", "", ".gitignore", ".env\n", ".env", "dummy secret")
		p.repository()
		message := p.quietly("init")
		p.want(message, "node, python, go, rust, ruby, elixir, brew, git, autorun, secrets. Try it:", "cordonc run policy.hcl -- npm test")
		for _, shown := range regexp.MustCompile("(?m)^  cordonc (.*)").FindAllStringSubmatch(message, -1) {
			p.quietly(shown[1])
		}
		p.quietly("build policy.hcl --target sbpl --portable")
		p.outside("../cordonc golden --update 2>&1")
		p.quietly("golden")
		unplaced := p.outside("! ../cordonc build policy.hcl --target sbpl 2>&1")
		if p.want(unplaced, "policy.hcl:", "--home DIR", "--root DIR", "--portable"); strings.Count(unplaced, "error:") != 1 {
			p.Errorf("one cause gave several errors:\n%s", unplaced)
		}
		p.adopt("policy.hcl", p.outside("cat policy.hcl")+"\n")
		p.want(p.inside("policy.hcl", "npm test; go list -m; python3 -c 'print(6*7)'; "+commit), "passed", "app", "42", "Ada")
		for _, target := range targets.All() {
			args := fmt.Sprintf("build policy.hcl -o ../%s --target %[1]s", target.Name)
			if target.Name == compile.SBPL {
				args += " --home /Users/ada --root /Users/ada/app"
			}
			if target.TakesImage {
				args += " --image app"
			}
			// The policy accepts no gap of an engine's, since --wrap closes them.
			if target.TakesWrap {
				args += " --wrap -- npm test"
			}
			p.output(p.start(p.path("cordonc"), strings.Fields(args)...))
		}
		p.want(p.outside("../bwrap sh -c 'npm test; cat .env 2>&1 || true'"), "passed", "Permission denied")
	})
}

func TestCodingAgentExample(t *testing.T) {
	p := callersProject(t, "git", "node", "python3")
	p.files("policy.hcl", p.read("examples/coding-agent/policy.hcl"), ".gitignore", ".env\n", ".env", "dummy secret")
	p.repository()
	p.env = append(p.env, "ANTHROPIC_API_KEY=dummy-api-key")
	p.want(p.inside("policy.hcl", "node -p process.env.ANTHROPIC_API_KEY; python3 -V; "+commit), "cordonc-placeholder-ANTHROPIC_API_KEY", "Python", "Ada")
	p.refuses("policy.hcl", "cat .env", "mkdir -p .github/workflows", "echo >>policy.hcl")
}

func TestPackageInstallExample(t *testing.T) {
	p := callersProject(t, "npm")
	p.files("policy.hcl", p.read("examples/package-install/policy.hcl"))
	flags := "policy.hcl --var registry=" + p.npmRegistry()
	p.want(p.inside(flags, "npm install --no-save; cat node_modules/nosy/tried"), "added 1 package", "no key")
	p.refuses(flags, "echo >>package.json")
}

func TestCIBuildExample(t *testing.T) {
	p := callersProject(t, "go", "git", "python3")
	p.goModule()
	p.files("../ci/policy.hcl", p.read("examples/ci-build/policy.hcl"),
		"main.go", "package main\n\nimport \"example.org/app/text\"\n\nfunc main() { println(text.Hello) }\n")
	p.repository()
	p.inside("../ci/policy.hcl", "go build -o dist/ ./... 2>&1")
	p.want(p.outside("dist/app 2>&1"), "hello")
	p.refuses("../ci/policy.hcl", "cat .git/config", "echo >>main.go")
}
