package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// servicePolicy is an ordinary policy that lints clean. No two are alike.
func servicePolicy(n int) string {
	return fmt.Sprintf(`read_only   = ["/usr/share", "/etc/service%d"]
read_write  = ["/srv/service%[1]d", "/var/cache/service%[1]d"]
tmpfs       = ["/var/tmp"]
deny        = ["~/.ssh", "**/.env"]
working_dir = "/srv/service%[1]d"
env         = { SERVICE = "service%[1]d", MODE = "production" }
pass_env    = ["EDITOR"]
`, n)
}

// smallRule is what a team might write for conftest, over the parsed HCL.
func smallRule(n int) string {
	return fmt.Sprintf(`
deny contains sprintf("%%s is writable", [path]) if {
	some path in input.read_write
	startswith(path, "/forbidden%d")
}
`, n)
}

// BenchmarkLint runs every built-in rule beside conftest. That gets 30 small rules over the same files,
// each in a package and then all in one, and last cordonc's own rules with their input already worked out.
func BenchmarkLint(b *testing.B) {
	conftest, err := exec.LookPath("conftest")
	if err != nil {
		b.Skip("conftest is not installed")
	}
	ownRules, _ := filepath.Glob("../lint/rules/*.rego")
	for _, count := range []int{1, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := testenv.Dir(b)
			together := "package main\n"
			for i := range 30 {
				together += smallRule(i)
				writeTo(b, dir, fmt.Sprintf("apart/rule%d.rego", i), fmt.Sprintf("package rule%d\n%s", i, smallRule(i)))
			}
			writeTo(b, dir, "together/main.rego", together)
			for i := range count {
				name := fmt.Sprintf("service%d", i)
				writeTo(b, dir, "policies/"+name+"/policy.hcl", servicePolicy(i))
				input, err := exec.Command(binary(b), "merge", "--format", "json", filepath.Join(dir, "policies", name, "policy.hcl")).Output()
				if err != nil {
					b.Fatal(err)
				}
				writeTo(b, dir, "inputs/"+name+".json", string(input))
			}
			sameRules := []string{conftest, "test", "inputs", "--all-namespaces", "--fail-on-warn"}
			for _, name := range ownRules {
				if absolute, _ := filepath.Abs(name); !strings.HasSuffix(name, "_test.rego") {
					sameRules = append(sameRules, "--policy", absolute)
				}
			}
			lint := contender{name: "cordonc", args: []string{binary(b), "lint", "policies", "--fail-on", "note"}}
			// Each has a race of its own, since the slower ones leave time for few rounds.
			for _, other := range []contender{
				{name: "one-package", args: []string{conftest, "test", "policies", "--policy", "together"}},
				{name: "packages", args: []string{conftest, "test", "policies", "--policy", "apart", "--all-namespaces"}},
				{name: "same-rules", args: sameRules},
			} {
				b.Run(other.name, func(b *testing.B) { race(b, dir, lint, other) })
			}
		})
	}
}

// BenchmarkLintVaried is the hardest case: conftest has its rules in one package, and
// half of the policies use a preset, which only cordonc evaluates.
func BenchmarkLintVaried(b *testing.B) {
	conftest, err := exec.LookPath("conftest")
	if err != nil {
		b.Skip("conftest is not installed")
	}
	extras := []string{
		`use "git" {}`, `use "node" {}`, `use "secrets" {}`, `allow_hosts = ["example.org:443"]`, `limits { memory = "1GiB" }`,
		"syscalls {\ndefault = \"deny\"\nallow = [\"@system-service\"]\n}",
	}
	dir, rules := testenv.Dir(b), "package main\n"
	for i := range 30 {
		rules += smallRule(i)
	}
	writeTo(b, dir, "rules/main.rego", rules)
	for i := range 1000 {
		writeTo(b, dir, fmt.Sprintf("policies/service%d/policy.hcl", i), extras[i%len(extras)]+"\n"+servicePolicy(i))
	}
	race(b, dir,
		contender{name: "cordonc", args: []string{binary(b), "lint", "policies"}},
		contender{name: "conftest-one-package", args: []string{conftest, "test", "policies", "--policy", "rules"}})
}

// BenchmarkLintEntries shows how the cost grows with one policy's size. Most of its entries are findings.
func BenchmarkLintEntries(b *testing.B) {
	dir := testenv.Dir(b)
	var contenders []contender
	for _, entries := range []int{10_000, 1000} {
		var text strings.Builder
		for _, list := range [][2]string{
			{"read_only", `"/opt/a%d", "/opt/a%[1]d/b",`}, {"read_write", `"/srv/a%d", "/opt/a%[1]d/c/d",`},
			{"deny", `"/opt/a%d/c", "/srv/a%[1]d/*.key",`}, {"deny_except", `"/var/a%d",`},
			{"pass_env", `"A%d_*", "B%[1]d",`}, {"unset_env", `"B%d*",`},
		} {
			text.WriteString(list[0] + " = [\n")
			for i := range entries / 10 {
				fmt.Fprintf(&text, list[1]+"\n", i)
			}
			text.WriteString("]\n")
		}
		name := fmt.Sprint(entries)
		writeTo(b, dir, name+".hcl", text.String())
		contenders = append(contenders, contender{name: name, args: []string{binary(b), "lint", name + ".hcl"}})
	}
	race(b, dir, contenders...)
}
