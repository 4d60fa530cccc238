package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// scratchRepo is a git repository in which a test runs real programs.
type scratchRepo struct {
	*testing.T
	dir string
	env []string
}

func newScratchRepo(t *testing.T, env []string) scratchRepo {
	repo := scratchRepo{t, t.TempDir(), env}
	repo.must("git", "init", "-q")
	return repo
}

func (r scratchRepo) run(args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = r.dir, r.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (r scratchRepo) must(args ...string) string {
	r.Helper()
	output, err := r.run(args...)
	if err != nil {
		r.Fatalf("%s: %v\n%s", args, err, output)
	}
	return output
}

func (r scratchRepo) write(name, text string) {
	r.Helper()
	path := filepath.Join(r.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		r.Fatal(err)
	}
}

func (r scratchRepo) commit() (string, error) {
	r.must("git", "add", "-A")
	return r.run("git", "commit", "-m", "change")
}

// publish commits the project as it is on disk, for pre-commit to clone.
func publish(t *testing.T, env []string) (dir, revision string) {
	repo, project := newScratchRepo(t, env), os.DirFS("../..")
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || name == "bin") {
			return fs.SkipDir
		} else if err != nil || !entry.Type().IsRegular() || name == ".git" {
			return err
		}
		text, err := fs.ReadFile(project, name)
		repo.write(name, string(text))
		return err
	})
	if output, commitErr := repo.commit(); err != nil || commitErr != nil {
		t.Fatal(err, commitErr, output)
	}
	return repo.dir, strings.TrimSpace(repo.must("git", "rev-parse", "HEAD"))
}

// documentedConfig returns the example of docs/ci.md, for the hooks whose ids end in suffix.
func documentedConfig(t *testing.T, source, revision, suffix string) string {
	page, err := os.ReadFile("../../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	config := regexp.MustCompile("(?s)```yaml\n(repos:.*?)```").FindStringSubmatch(string(page))[1]
	config = regexp.MustCompile(`id: \S+`).ReplaceAllString(config, "${0}"+suffix)
	return strings.NewReplacer("https://git.example.org/cordonc.git", source, "COMMIT", "'"+revision+"'").Replace(config)
}

func TestPreCommitHooks(t *testing.T) {
	testenv.Tool(t, "git")
	testenv.Tool(t, "pre-commit")
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	env := append(os.Environ(), "PRE_COMMIT_HOME="+t.TempDir(), "GOMODCACHE="+strings.TrimSpace(string(modules)), "GOPROXY=off",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.org")
	source, revision := publish(t, env)

	for name, suffix := range map[string]string{"installed": "-system", "from source": ""} {
		t.Run(name, func(t *testing.T) {
			if suffix == "" && testing.Short() {
				t.Skip("builds cordonc again")
			}
			repo := newScratchRepo(t, env)
			repo.write(".pre-commit-config.yaml", documentedConfig(t, source, revision, suffix))
			repo.must("pre-commit", "install")
			refused := func(reasons ...string) {
				t.Helper()
				output, err := repo.commit()
				for _, reason := range reasons {
					if err == nil || !strings.Contains(output, reason) {
						t.Fatalf("the commit should be refused with %q; error: %v\n%s", reason, err, output)
					}
				}
			}

			repo.write("base.hcl", "read_write = [\"/srv/app\"]\n")
			repo.write("policy.hcl", "use \"./base.hcl\" {}\nread_only=[\"/opt\"]\n")
			refused("files were modified", "hook id: cordonc-golden")
			repo.must("cordonc", "golden", "--update")
			if output, err := repo.commit(); err != nil {
				t.Fatalf("a clean commit was refused: %v\n%s", err, output)
			}

			// Only the module changes.
			repo.write("base.hcl", "read_write = [\"~\"]\n")
			refused("hook id: cordonc-lint", "[writable-home]")
		})
	}
}
