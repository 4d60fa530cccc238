package lint_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
)

const rulesIntro = `# Lint rules

Use this page to understand a finding and fix it. A finding ends with the name of its rule, such as
` + "`[writable-home]`" + `. Each rule below has a policy that it flags, the finding, and a better policy.
[Lint](lint.md) explains how to silence a finding, change a rule's level or add your own rule.

"The command" is the program that runs in the sandbox. The [glossary](glossary.md) explains the other terms, such as
[grant](glossary.md#grant), [baseline](glossary.md#baseline), [endpoint](glossary.md#endpoint) and [gap](glossary.md#gap).

The table gives each rule's highest level. Some rules report less serious cases at a lower one. For example,
[readable-credentials](#readable-credentials) is usually a warning. It is an error when the command has network access and
a policy file grants one of the best-known stores, unless the policy names both the store itself and the allowed hosts.

` + "`go generate ./lint`" + ` writes this page from the rules' metadata, and runs every example.

| rule | level | finds |
|---|---|---|
`

// lintText lints a policy in a directory of its own, with a home that holds nothing.
func lintText(t *testing.T, text string, given ...string) diag.List {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "/home/user")
	t.Setenv("PATH", "/usr/bin")
	for _, name := range given {
		name, content, _ := strings.Cut(name, "=")
		if name != ".git/index" {
			write(t, name, content)
		} else if out, err := exec.Command("sh", "-c", "git init -q && git add .").CombinedOutput(); err != nil {
			testenv.Unavailable(t, "git: %v\n%s", err, out)
		}
	}
	write(t, "policy.hcl", text)
	findings, err := cordonc.Check(t.Context(), cordonc.Source{Files: []string{"policy.hcl"}})
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestRuleDocs(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the examples name Linux paths")
	}
	linter, err := lint.New(lint.Options{})
	if err != nil {
		t.Fatal(err)
	}
	table, entries := rulesIntro, ""
	for _, rule := range linter.Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			example, err := rule.Example()
			if err != nil {
				t.Fatal(err)
			}
			findings := slices.DeleteFunc(lintText(t, example.Flagged, example.Given...), func(d diag.Diagnostic) bool { return d.Code != rule.Name })
			if len(findings) != 1 {
				t.Errorf("the flagged example has %d findings:\n%s", len(findings), findings.Text(diag.Plain))
			}
			if left := lintText(t, example.Better, example.Given...); len(left) > 0 {
				t.Errorf("the better example is not clean:\n%s", left.Text(diag.Plain))
			}
			table += fmt.Sprintf("| [%s](#%[1]s) | %s | %s |\n", rule.Name, linter.Level(rule), rule.Summary)
			entries += fmt.Sprintf("\n## %s\n\n%s\n\n```hcl\n%s```\n\n```text\n%s```\n\nBetter:\n\n```hcl\n%s```\n",
				rule.Name, rule.Summary, example.Flagged, findings.Text(diag.Plain), example.Better)
			if watched := rule.AllPaths(); len(watched) > 0 {
				entries += "\nThe rule checks access to these paths: `" + strings.Join(watched, "`, `") + "`.\n"
			}
		})
	}
	testenv.Generated(t, "../docs/rules.md", table+entries)
}

func TestOrdinaryPoliciesAreClean(t *testing.T) {
	policies := map[string]string{
		"project":              `read_write = ["."]` + "\n" + `deny = ["~/.ssh", "**/.env*"]` + "\n" + `deny_except = ["**/.env.example"]`,
		"carved out":           `read_write = [".", "vendor/cache"]` + "\n" + `read_only = ["vendor"]`,
		"created inside":       `read_write = [".", ensure_dir("build")]`,
		"system files":         `read_only = ["/etc/ssl/certs", "/usr"]`,
		"fixtures excepted":    `read_write = ["."]` + "\n" + `deny = ["**/*.pem"]` + "\n" + `deny_except = ["testdata"]`,
		"carved for a program": `read_only = ["/a", "/a/b"]` + "\n" + `program "x" { read_write = ["/a"] }`,
		"required variable":    `variable "dir" {}` + "\n" + `read_write = [var.dir]` + "\n" + `working_dir = "/srv"`,
		"only on Linux":        `platform "linux" { read_write = ["/srv"] }` + "\n" + `working_dir = "/srv"`,
		"comment in a string":  `env = { A = "# cordonc:ignore nothing" }`,
		"settings":             `env = { TOKENIZERS_PARALLELISM = "false", URL = "https://example.org/@team/x" }` + "\n" + `pass_env = ["LC_*", "GH_TOKEN"]`,
		"a gap for a pattern":  `read_write = ["."]` + "\n" + `deny = ["**/.env"]` + "\n" + `accept_gaps = ["bwrap:denied-path-creation"]`,
		"a web project": `use "node" {}
			use "git" {}
			read_write   = ["."]
			allow_hosts  = ["registry.example.org:443"]
			pass_env     = ["CI", "npm_config_*"]
			listen_ports = [3000]`,
		"a service": `read_only = ["/opt/app", "/etc/app", "/usr/share/zoneinfo"]
			read_write  = ["/var/lib/app", "/run/app"]
			working_dir = "/opt/app"
			sockets     = ["/run/postgresql/.s.PGSQL.5432", "/run/systemd/notify"]
			env         = { DB_PASSWORD_FILE = "/etc/app/db", TOKEN_TTL = "3600", LD_LIBRARY_PATH = "/opt/app/lib" }
			syscalls {
				default = "deny"
				allow   = ["@system-service"]
				deny    = ["@privileged", "@resources"]
			}`,
		"training": `read_only = ["/data", "/sys"]
			devices       = ["/dev/nvidia0", "/dev/dri"]
			pass_env      = ["CUDA_*", "XDG_*"]
			allow_network = true`,
		"a gap on macOS": `tmpfs = ["/srv"]` + "\n" + `accept_gaps = ["tmpfs-on-host"]`,
	}
	for _, preset := range lang.Presets() {
		policies["preset "+preset.Name] = fmt.Sprintf("use %q {}\n", preset.Name)
	}
	for name, text := range policies {
		t.Run(name, func(t *testing.T) {
			if findings := lintText(t, text); len(findings) > 0 {
				t.Error(findings.Text(diag.Plain))
			}
		})
	}
}
