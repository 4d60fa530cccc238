package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// dummySecrets are files of the home directory that no preset may show.
var dummySecrets = []string{
	".ssh/id", ".npmrc", ".pypirc", ".git-credentials", ".config/git/credentials", ".cargo/credentials.toml",
	".gem/credentials", ".local/share/gem/credentials", ".hex/hex.config", ".config/mise/config.toml", ".config/go/env",
}

// project is a bench with a directory to work in, and a home full of dummy secrets.
type project struct {
	bench
	// cwd is relative to the bench.
	cwd string
	env []string
}

func newProject(t *testing.T, user testenv.User, tools ...string) project {
	testenv.Tool(t, "bwrap")
	p := project{bench: newBench(t, user), cwd: "project"}
	// The version managers of this machine stay where they are.
	realHome, _ := os.UserHomeDir()
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.path("home"), "LANG=C.UTF-8", "GOTOOLCHAIN=local"}
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		if os.Getenv(name) != "" {
			p.env = append(p.env, name+"="+os.Getenv(name))
		} else if user.Command("test", "-d", filepath.Join(realHome, dir)).Run() == nil {
			p.env = append(p.env, name+"="+filepath.Join(realHome, dir))
		}
	}
	p.write("project/", "")
	for _, tool := range tools {
		if testenv.Tool(t, tool); p.shell("command -v "+tool).Run() != nil {
			t.Skipf("%s is installed for another user", tool)
		}
	}
	p.outside(`cd ~; for file in ` + strings.Join(dummySecrets, " ") + `; do mkdir -p "$(dirname $file)"; echo '# dummy secret' >$file; done`)
	return p
}

// slowTools take seconds for the smallest job.
var slowTools = []string{"bundle", "gdb", "go", "mix", "npm", "pip", "python3"}

// eachProject runs a test as each user. If it has a slow tool, and an unprivileged user can run it, root's turn is left to make test-suites.
func eachProject(t *testing.T, tools []string, test func(p project)) {
	t.Parallel()
	slow := slices.ContainsFunc(tools, func(tool string) bool { return slices.Contains(slowTools, tool) })
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		if slow && user.UID == 0 && !slices.ContainsFunc(tools, onlyRootHas) {
			testenv.SkipUnlessSuites(t)
		}
		test(newProject(t, user, tools...))
	})
}

func onlyRootHas(tool string) bool {
	return testenv.User{UID: testenv.Nobody, GID: testenv.Nobody}.Command("sh", "-c", "command -v "+tool).Run() != nil
}

func (p project) in(dir string) project {
	p.cwd = dir
	return p
}

func (p project) start(name string, args ...string) *exec.Cmd {
	cmd := p.user.Command(name, args...)
	cmd.Dir, cmd.Env = p.path(p.cwd), p.env
	return cmd
}

func (p project) shell(script string) *exec.Cmd { return p.start("sh", "-ec", script) }

// outside runs a script with no sandbox, and returns its output.
func (p project) outside(script string) string {
	p.Helper()
	return strings.TrimSpace(p.output(p.shell(script)))
}

func (p project) sandboxed(flags, script string) *exec.Cmd {
	return p.start(p.path("cordonc"), append(strings.Fields("run "+flags+" -- sh -ec"), script)...)
}

// inside runs a script that must succeed with nothing on stderr, and returns its output.
func (p project) inside(flags, script string) string {
	p.Helper()
	var stderr strings.Builder
	cmd := p.sandboxed(flags, script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		p.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// refuses checks that each script fails in one sandbox, whose start is the control.
func (p project) refuses(flags string, scripts ...string) {
	p.Helper()
	all := ""
	for _, script := range scripts {
		quoted := "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
		all += "if sh -ec " + quoted + " >/dev/null 2>&1; then echo " + quoted + "; fi\n"
	}
	if allowed := p.inside(flags, all); allowed != "" {
		p.Errorf("under %s, these succeeded:\n%s", flags, allowed)
	}
}

func (p project) want(got string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			p.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// files writes pairs of a name in the project and its text.
func (p project) files(pairs ...string) {
	p.Helper()
	for i := 0; i < len(pairs); i += 2 {
		p.write(p.cwd+"/"+pairs[i], pairs[i+1])
	}
}

// leavesHomeAlone checks that a sandbox wrote to its own cache, and to none of the user's.
func (p project) leavesHomeAlone(cache string) {
	p.Helper()
	p.outside("test -d ~/.cache/cordonc/project-*/" + cache)
	if strays := p.outside(`cd ~; find . -path ./.cache/cordonc -prune -o -type f -newer .config/go/env ! -name .gitconfig -print`); strays != "" {
		p.Errorf("the sandbox wrote in the home directory:\n%s", strays)
	}
}

func TestPresetsShowNoCredentials(t *testing.T) {
	eachProject(t, nil, func(p project) {
		flags := "--rw ."
		for _, name := range presetNames() {
			if name != "secrets" {
				flags += " --use " + name
			}
		}
		var reads []string
		for _, secret := range dummySecrets {
			reads = append(reads, "cat ~/"+secret)
			p.outside("cat ~/" + secret)
		}
		p.refuses(flags, reads...)
		p.want(p.inside(flags, "tail -n +3 /proc/net/dev | cut -d: -f1 | xargs echo only"), "only lo")
	})
}

func TestSecretsPreset(t *testing.T) {
	eachProject(t, nil, func(p project) {
		hidden := []string{".env", "app/.env.local", "deploy/tls.key", "id_ed25519", "infra/terraform.tfstate"}
		shown := []string{".env.example", "node_modules/a/.env", ".venv/lib/site-packages/certifi/cacert.pem", "testdata/tls.key", "main.c"}
		for _, name := range append(hidden, shown...) {
			p.files(name, "x")
		}
		p.inside("--use secrets --rw .", "cat "+strings.Join(shown, " ")+"; mkdir node_modules/b; touch node_modules/b/.env")
		for i, name := range hidden {
			hidden[i] = "cat " + name
		}
		p.refuses("--use secrets --rw .", append(hidden, "touch .env.new", "mv app node_modules/")...)
		p.inside(`--use secrets --rw . --var secrets_except=["deploy/tls.key"]`, "cat deploy/tls.key")
		p.inside("--use secrets --ro ~", "test -d ~/.config; for f in .ssh/id .npmrc .cargo/credentials.toml; do if cat ~/$f 2>/dev/null; then exit 1; fi; done")
	})
}

func TestBrewPreset(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p.write("brew/Cellar/hello/1/bin/hello", "#!/bin/sh\necho hello\n")
		p.write("brew/var/db/data", "dummy secret")
		p.outside("cd ../brew; chmod +x Cellar/*/*/bin/*; mkdir bin; ln -s ../Cellar/hello/1/bin/hello bin/")
		p.env = append(p.env, "HOMEBREW_PREFIX="+p.path("brew"))
		p.want(p.inside("--use brew --ro .", "../brew/bin/hello"), "hello")
		p.refuses("--use brew --ro .", "cat ../brew/var/db/data", "touch ../brew/bin/ls")
	})
}
