package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// project is a repository with the policy that init writes for it.
type project struct {
	dir string
	// inHome starts a command with a home directory of its own, so that it finds no cache of the user's.
	inHome []string
}

// newProject runs a setup script in a directory, and then init.
func newProject(b *testing.B, dir, setup string) project {
	b.Helper()
	testenv.Tool(b, "bwrap")
	// Rustup finds its toolchains by the real home. A sandbox would not get the other two variables.
	const enter = `export RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" HOME="$0"; unset XDG_CACHE_HOME PYTHONDONTWRITEBYTECODE; exec "$@"`
	p := project{dir, []string{"sh", "-c", enter, testenv.Dir(b)}}
	p.output(b, p.native("sh", "-ec", setup+"\n"+`git init -q; "$0" init`, binary(b)))
	return p
}

func (p project) native(command ...string) contender {
	return contender{name: "native", args: slices.Concat(p.inHome, command)}
}

func (p project) sandboxed(b *testing.B, command ...string) contender {
	return contender{name: "cordonc", args: slices.Concat(p.inHome, sandboxed(b, "", "policy.hcl", command...).args)}
}

// output runs a contender once, and returns what it printed.
func (p project) output(b *testing.B, c contender) string {
	b.Helper()
	var stderr strings.Builder
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", c.name, err, &stderr)
	}
	return string(output)
}

// race times a command in the sandbox and with none.
func (p project) race(b *testing.B, command ...string) {
	b.Helper()
	race(b, p.dir, p.sandboxed(b, command...), p.native(command...))
}

// raceWork times a script in a new project, after a first run of each contender has filled its caches.
func raceWork(b *testing.B, dir, setup, script string) {
	b.Helper()
	p, command := newProject(b, dir, setup), []string{"sh", "-ec", script}
	p.output(b, p.sandboxed(b, command...))
	p.output(b, p.native(command...))
	p.race(b, command...)
}

// numbered repeats a text, with each # replaced by the count so far.
func numbered(text string, count int) string {
	var out strings.Builder
	for i := range count {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return out.String()
}

// BenchmarkWorkNpmCI installs 100 packages of 30 files, which is about what packages hold on average.
// Each run first removes what the last one installed, as npm ci does.
func BenchmarkWorkNpmCI(b *testing.B) {
	testenv.Tool(b, "npm")
	dir, sources := testenv.Dir(b), testenv.Dir(b)
	var dependencies []string
	for i := range 100 {
		name := fmt.Sprint("package", i)
		dependencies = append(dependencies, fmt.Sprintf(`%q: "file:tarballs/%s.tgz"`, name, name))
		writeTo(b, sources, name+"/package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
		for file := range 29 {
			writeTo(b, sources, fmt.Sprintf("%s/lib/part%d/file%d.js", name, file/10, file), numbered("exports.f# = (x) => x + #;\n", 150))
		}
	}
	writeTo(b, dir, "package.json", `{"dependencies": {`+strings.Join(dependencies, ", ")+`}}`)
	const offline = " --offline --no-audit --no-fund --no-update-notifier"
	raceWork(b, dir, `mkdir tarballs; for name in $(ls `+sources+`); do tar -czf tarballs/$name.tgz -C `+sources+` $name; done
		npm install --package-lock-only`+offline, "npm ci"+offline+"; test -e node_modules/package99/lib/part2/file28.js")
}

// BenchmarkWorkGoBuild starts from an empty cache, so it compiles the runtime too.
func BenchmarkWorkGoBuild(b *testing.B) {
	testenv.Tool(b, "go")
	dir := testenv.Dir(b)
	const packages = 20
	writeTo(b, dir, "go.mod", "module example.org/app\n\ngo 1.21\n")
	writeTo(b, dir, "main.go", "package main\n"+numbered("import \"example.org/app/part#\"\n", packages)+"func main() {\n"+numbered("println(part#.F0(1))\n", packages)+"}\n")
	for i := range packages {
		writeTo(b, dir, fmt.Sprintf("part%d/part.go", i), fmt.Sprintf("package part%d\n", i)+numbered("func F#(x int) int { return x*x + # }\n", 100))
	}
	newProject(b, dir, "").race(b, "sh", "-ec", `rm -rf app cache; GOCACHE="$PWD/cache" GOFLAGS= CGO_ENABLED=0 GOTOOLCHAIN=local go build -o app`)
}

func BenchmarkWorkCargoBuild(b *testing.B) {
	testenv.Tool(b, "cargo")
	dir := testenv.Dir(b)
	const crates, manifest = 12, "[package]\nname = %q\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\n"
	writeTo(b, dir, "Cargo.toml", fmt.Sprintf(manifest, "app")+numbered("part# = { path = \"part#\" }\n", crates))
	writeTo(b, dir, "src/main.rs", "fn main() {\n"+numbered("println!(\"{}\", part#::f0(1));\n", crates)+"}\n")
	for i := range crates {
		name := fmt.Sprint("part", i)
		writeTo(b, dir, name+"/Cargo.toml", fmt.Sprintf(manifest, name))
		writeTo(b, dir, name+"/src/lib.rs", numbered("pub fn f#(x: u32) -> String { format!(\"{}\", x + #) }\n", 100))
	}
	raceWork(b, dir, "", "rm -rf target; cargo build --offline --quiet")
}

// BenchmarkWorkPytest runs 1,000 tests in 50 files. One in ten writes a temporary file.
func BenchmarkWorkPytest(b *testing.B) {
	testenv.Tool(b, "pytest-3")
	dir := testenv.Dir(b)
	writeTo(b, dir, "pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\".\"]\n")
	for i := range 50 {
		writeTo(b, dir, fmt.Sprintf("app/part%d.py", i), numbered("def f#(x):\n    return x + #\n", 18))
		writeTo(b, dir, fmt.Sprintf("tests/test_part%d.py", i), fmt.Sprintf("from app import part%d as part\n", i)+
			numbered("def test_f#():\n    assert part.f#(1) == 1 + #\n", 18)+
			numbered("def test_file#(tmp_path):\n    (tmp_path / 'a').write_text('#')\n    assert (tmp_path / 'a').read_text() == '#'\n", 2))
	}
	raceWork(b, dir, "", "pytest-3 -q --basetemp=.pytest_tmp")
}
