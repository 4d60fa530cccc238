package compat_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/run"
)

func TestV1Commands(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "cordonc")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../../cmd/cordonc")
	build.Dir = packageDir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	try := func(args ...string) (status int, output string) {
		cmd := exec.Command(binary, args...)
		text, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(text)
	}
	succeed := func(t *testing.T, args ...string) string {
		t.Helper()
		status, output := try(args...)
		if status != 0 {
			t.Fatalf("%v: status %d\n%s", args, status, output)
		}
		return output
	}

	t.Run("goldens", func(t *testing.T) {
		enter(t, "v1/goldens")
		stored := goldens(t)
		// Their format is older, which is said once.
		status, output := try("golden")
		if status != 1 || !strings.Contains(output, "--update") || strings.Count(output, "\n") != 1 {
			t.Errorf("status %d\n%s", status, output)
		}
		succeed(t, "golden", "--update")
		succeed(t, "golden")
		if now := goldens(t); now < stored {
			t.Errorf("%d goldens are left of %d", now, stored)
		}

		// The control: they still guard each policy.
		for _, name := range []string{"policy.hcl", "svc/web.cordon.hcl"} {
			must(t, os.WriteFile(name, []byte(`read_write = ["/srv/wider"]`), 0o644))
			status, output := try("golden", name)
			if status != 1 || !strings.Contains(output, "/srv/wider") {
				t.Errorf("%s was widened: status %d\n%s", name, status, output)
			}
		}
	})

	t.Run("lock", func(t *testing.T) {
		testenv.Tool(t, "bwrap")
		enter(t, "v1/lock")
		equal(t, "eval", succeed(t, "eval", "policy.hcl", "bot.js"), "hello, world\ngoodbye\n")
		// The repositories do not exist, so these can only come from the lock.
		equal(t, "files that vendor finds", strings.Count(succeed(t, "vendor", "bot.js"), "example.org"), 3)
		equal(t, "eval after vendor", succeed(t, "eval", "policy.hcl", "bot.js"), "hello, world\ngoodbye\n")
	})

	t.Run("expectations", func(t *testing.T) {
		enter(t, "v1/policies")
		succeed(t, "test", "policy.hcl")
	})
}

// goldens counts the files in directories of that name.
func goldens(t *testing.T) (count int) {
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(path)) == "golden" {
			count++
		}
		return err
	}))
	return count
}

// TestV1GoInDocs runs the Go of v1's docs/architecture.md and docs/running.md, with a check between the lines.
func TestV1GoInDocs(t *testing.T) {
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "make")
	dir := testenv.Dir(t)
	t.Chdir(dir)
	must(t, os.WriteFile("policy.hcl", []byte(`read_write = ["."]`), 0o644))
	must(t, os.WriteFile("Makefile", []byte("made:\n\ttouch made\n"), 0o644))
	ctx := t.Context()

	source := cordonc.Source{Files: []string{"policy.hcl"}}

	findings, err := cordonc.Check(ctx, source)
	must(t, err)
	must(t, findings.Err())
	output, err := cordonc.Build(ctx, source, cordonc.BuildOptions{Target: compile.OCI})
	must(t, err)
	equal(t, "the spec mounts the project", strings.Contains(string(output.Bytes), `"destination": "`+dir+`"`), true)

	resolved, warnings, err := cordonc.Prepare(ctx, source, []string{"make"})
	must(t, err)
	must(t, warnings.Err())
	err = run.Command(resolved, "make").Run()
	must(t, err)
	_, err = os.Stat("made")
	must(t, err)

	printed, err := pwd(ctx, source)
	must(t, err)
	equal(t, "pwd", string(printed), dir+"\n")
}

func pwd(ctx context.Context, source cordonc.Source) ([]byte, error) {
	resolved, _, err := cordonc.Prepare(ctx, source, []string{"pwd"})
	if err != nil {
		return nil, err
	}
	return run.CommandContext(ctx, resolved, "pwd").Output()
}
