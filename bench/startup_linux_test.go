package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/testenv"
)

// workspace returns a directory with a typical small policy.hcl.
func workspace(b *testing.B) string {
	dir := testenv.Dir(b)
	writeTo(b, dir, "work/file", "")
	writeTo(b, dir, "policy.hcl", `
		read_only   = ["/usr/share"]
		read_write  = ["./work"]
		tmpfs       = ["/tmp"]
		working_dir = "./work"
		env         = { MYAPP_ENV = "production" }`)
	return dir
}

// rawBwrap returns bwrap with the options that a policy compiles to, and no syscall filter.
func rawBwrap(b *testing.B, policy string, command ...string) contender {
	testenv.Tool(b, "bwrap")
	text, err := exec.Command(binary(b), slices.Concat([]string{"build", policy, "--target", "bwrap", "--format", "json", "--"}, command)...).Output()
	raw := contender{name: "bwrap"}
	if err == nil {
		err = json.Unmarshal(text, &raw.args)
	}
	if err != nil {
		b.Fatal(err)
	}
	return raw
}

func sandboxed(b *testing.B, name, policy string, command ...string) contender {
	return contender{name: name, args: append([]string{binary(b), "run", policy, "--"}, command...)}
}

func BenchmarkRunTrue(b *testing.B) {
	dir := workspace(b)
	policy := filepath.Join(dir, "policy.hcl")
	contenders := []contender{sandboxed(b, "cordonc", policy, "true"), rawBwrap(b, policy, "true")}
	if firejail, err := exec.LookPath("firejail"); err == nil {
		contenders = append(contenders, contender{name: "firejail", args: []string{firejail, "--quiet", "--net=none", "--private-tmp", "--seccomp", "true"}})
	}
	race(b, dir, contenders...)
}

func BenchmarkBuild(b *testing.B) {
	dir := workspace(b)
	for _, target := range compile.Targets() {
		b.Run(string(target), func(b *testing.B) {
			build := contender{name: "cordonc", args: []string{binary(b), "build", "policy.hcl", "--target", string(target), "--home", "/home/me"}}
			if target == compile.SBPL {
				build.args = append(build.args, "--root", "/Users/me/app")
			}
			race(b, dir, build, rawBwrap(b, filepath.Join(dir, "policy.hcl"), "true"))
		})
	}
}

// BenchmarkExpandPattern times a whole build against find alone.
func BenchmarkExpandPattern(b *testing.B) {
	dir, tree := testenv.Dir(b), fileTree(b, 200_000)
	writeTo(b, dir, "policy.hcl", fmt.Sprintf("read_only = [%q]\ndeny = [\"**/.env*\"]", tree))
	race(b, dir,
		contender{name: "cordonc", args: []string{binary(b), "build", "policy.hcl", "--target", "bwrap"}},
		contender{name: "find", args: []string{"find", tree, "-name", ".env*"}})
}
