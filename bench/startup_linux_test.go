package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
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

// peer returns a contender for a tool that may not be installed.
func peer(name string, args ...string) []contender {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil
	}
	return []contender{{name: name, args: append([]string{path}, args...)}}
}

// leanBwrap is the policy of [workspace] as people write it by hand, with three binds in place of the baseline.
func leanBwrap(dir string, command ...string) contender {
	work := filepath.Join(dir, "work")
	return contender{name: "lean-bwrap", args: append([]string{
		"bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc",
		"--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
		"--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", work, work, "--chdir", work,
	}, command...)}
}

func BenchmarkRunTrue(b *testing.B) {
	dir := workspace(b)
	policy := filepath.Join(dir, "policy.hcl")
	contenders := []contender{sandboxed(b, "cordonc", policy, "true"), rawBwrap(b, policy, "true"), leanBwrap(dir, "true")}
	race(b, dir, append(contenders, peer("firejail", "--quiet", "--noprofile", "--net=none", "--seccomp", "true")...)...)
}

// BenchmarkRunTrueInit sets the policy that init writes for a Node project in git beside a plain one.
func BenchmarkRunTrueInit(b *testing.B) {
	p := newProject(b, testenv.Dir(b), "echo {} >package.json; echo TOKEN=dummy >.env")
	plain := p.native(sandboxed(b, "", filepath.Join(workspace(b), "policy.hcl"), "true").args...)
	plain.name = "plain"
	race(b, p.dir, p.sandboxed(b, "true"), plain)
}

// BenchmarkRunTrueLandlock sets the backend without namespaces beside the usual one.
func BenchmarkRunTrueLandlock(b *testing.B) {
	dir := workspace(b)
	policy := filepath.Join(dir, "policy.hcl")
	landlock := contender{name: "landlock", args: []string{binary(b), "run", "--backend", "landlock", policy, "--", "true"}}
	race(b, dir, append([]contender{landlock, sandboxed(b, "bwrap", policy, "true")},
		peer("landrun", "--best-effort", "--rox", "/usr", "--rw", "work", "--", "/usr/bin/true")...)...)
}

// BenchmarkRunTrueServed starts the proxy and the supervisor too.
func BenchmarkRunTrueServed(b *testing.B) {
	dir := testenv.Dir(b)
	writeTo(b, dir, "policy.hcl", `
		read_write  = ["."]
		deny        = ["**/.env"]
		allow_hosts = ["registry.example.org:443"]`)
	writeTo(b, dir, "srt.json", `{
		"network": {"allowedDomains": ["registry.example.org"], "deniedDomains": []},
		"filesystem": {"denyRead": [".env"], "allowWrite": ["."], "denyWrite": []}}`)
	race(b, dir, append([]contender{sandboxed(b, "cordonc", "policy.hcl", "true")}, peer("srt", "--settings", "srt.json", "--", "true")...)...)
}

// BenchmarkBuild lints and compiles, beside conftest only linting with 30 small rules.
func BenchmarkBuild(b *testing.B) {
	dir := workspace(b)
	for i := range 30 {
		writeTo(b, dir, fmt.Sprintf("rules/rule%d.rego", i), fmt.Sprintf("package rule%d\n%s", i, smallRule(i)))
	}
	for _, target := range targets.Names[compile.Target]() {
		b.Run(string(target), func(b *testing.B) {
			build := contender{name: "cordonc", args: []string{binary(b), "build", "policy.hcl", "--target", string(target)}}
			if target == compile.SBPL {
				build.args = append(build.args, "--home", "/Users/me", "--root", "/Users/me/app")
			}
			if target == compile.Docker || target == compile.Kubernetes {
				build.args = append(build.args, "--image", "app")
			}
			race(b, dir, slices.Concat([]contender{build, rawBwrap(b, filepath.Join(dir, "policy.hcl"), "true")},
				peer("conftest", "test", "policy.hcl", "--policy", "rules", "--all-namespaces"))...)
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
