package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/testenv"
)

// Root has a cgroup here, and an unprivileged user as a rule has none. Both must get the same answers.
func TestEvalHoldsMemoryForEveryUser(t *testing.T) {
	testenv.Tool(t, "bwrap")
	dir := testenv.Dir(t)
	write := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	binary, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	write("cordonc", binary)
	policy := `code "javascript" {}
code "elixir" {
  sets = ["pure", "write_files"]
  allow "System" { only = ["cmd/2"] }
}
`
	if prefix := filepath.Dir(filepath.Dir(testenv.Tool(t, "elixir"))); prefix != "/usr" && prefix != "/" {
		policy += "read_only = [" + policyfile.Quote(prefix) + "]"
	}
	write("policy.hcl", []byte(policy))
	write("small.hcl", []byte(`limits { memory = "200MiB" }`))

	// Each script takes about %d MiB.
	scripts := map[string]string{
		"growth.js":  `const all = []; for (let i = 0; i < %d; i++) all.push("x".repeat(1 << 20))`,
		"once.js":    `"x".repeat(%d << 20).length`,
		"binary.exs": `byte_size(String.duplicate("xxxxxxxxxxxxxxxx", %d * 65536))`,
		"heap.exs":   `length(List.duplicate(1, %d * 65536))`,
		"tmpfs.exs":  `text = String.duplicate("x", 1_048_576); for i <- 1..%d, do: File.write!("/tmp/#{i}", text)`,
	}
	// As a worker that has been taken over would: it turns on the sandbox's first process, and takes the memory in another.
	const rogue = `{_, 0} = System.cmd("sh", ["-c", "kill -STOP 1; kill -KILL 1; head -c %dM /dev/zero | tail -n1 >/dev/null"])`
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		eval := func(script, source string, mebibytes int, policies ...string) (int, string) {
			write(script, fmt.Appendf(nil, source, mebibytes))
			cmd := user.Command(filepath.Join(dir, "cordonc"), append([]string{"eval", "policy.hcl", script}, policies...)...)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
			output, err := cmd.CombinedOutput()
			if cmd.ProcessState == nil {
				t.Fatal(err)
			}
			return cmd.ProcessState.ExitCode(), string(output)
		}
		ended := func(script string, mebibytes int, limit string, policies ...string) {
			if status, output := eval(script, scripts[script], mebibytes, policies...); status != 137 || !strings.Contains(output, "ended by the memory limit of "+limit) {
				t.Errorf("%s: status %d, %s", script, status, output)
			}
		}
		ended("once.js", 2000, "1.0 GiB")
		for mebibytes, fits := range map[int]bool{10: true, 600: false} {
			if status, output := eval("rogue.exs", rogue, mebibytes, "small.hcl"); (status == 0) != fits {
				t.Errorf("a child with %d MiB: status %d, %s", mebibytes, status, output)
			}
		}
		for script := range scripts {
			if user.UID == 0 && script != "tmpfs.exs" {
				continue // Package guard tries these under a cgroup.
			}
			if status, output := eval(script, scripts[script], 10, "small.hcl"); status != 0 {
				t.Errorf("%s under the limit: status %d, %s", script, status, output)
			}
			ended(script, 600, "200 MiB", "small.hcl")
		}
	})
}
