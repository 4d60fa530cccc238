package cordonc_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// generated returns an expression for a list of n copies of a template, in which N differs.
func generated(n int, template string) string {
	return fmt.Sprintf("flatten([for a in range(%d) : [for b in range(10) : %q]])", n/10, strings.ReplaceAll(template, "N", "${a}x${b}"))
}

func blocks(n int, template string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString("\n" + strings.ReplaceAll(template, "N", fmt.Sprint(i)))
	}
	return text.String()
}

func inMemory(t *testing.T, text string) cordonc.Source {
	return cordonc.Source{Files: []string{filepath.Join(t.TempDir(), "policy.hcl")}, ReadFile: func(string) ([]byte, error) { return []byte(text), nil }}
}

// overLimit reports whether an error refuses a policy for a limit, at a line of it.
func overLimit(err error) bool {
	problems, _ := errors.AsType[diag.List](err)
	return len(problems) == 1 && strings.Contains(problems[0].Message, "the limit of") && problems[0].At.Start.Line > 0
}

func TestProgramsTimesEntriesIsBounded(t *testing.T) {
	ctx := context.Background()
	portable := cordonc.HostOptions{Portable: true}
	for _, c := range []struct {
		programs, denies int
		refused          bool
	}{{400, 5000, true}, {100, 10, false}, {5, 1000, false}} {
		source := inMemory(t, "deny = "+generated(c.denies, "/data/N")+"\nexpect \"x\" { can_read = [\"/usr\"] }"+blocks(c.programs, `program "pN" { pass_env = ["A"] }`))
		findings, checkErr := cordonc.Check(ctx, source)
		report, testErr := cordonc.Test(ctx, source, cordonc.TestOptions{})
		if err := errors.Join(checkErr, testErr); err != nil {
			t.Fatal(err)
		}
		_, addErr := cordonc.Diff(inMemory(t, ""), source)
		_, removeErr := cordonc.Diff(source, inMemory(t, ""))
		_, goldenErr := new(cordonc.Builder).LoadPortable(ctx, source, host.Linux, true)
		for command, err := range map[string]error{"lint": findings.Err(), "test": report.Problems.Err(), "diff": addErr, "diff back": removeErr, "golden": goldenErr} {
			if overLimit(err) != c.refused || !c.refused && err != nil {
				t.Errorf("%s of %d programs and %d denies: %v", command, c.programs, c.denies, err)
			}
		}
		if _, err := cordonc.Build(ctx, source, cordonc.BuildOptions{Target: compile.Seccomp, Command: []string{"p1"}, Host: portable}); err != nil {
			t.Errorf("one program of %d cannot be built: %v", c.programs, err)
		}
	}
}

func TestCostlyProgramBlocksAreBounded(t *testing.T) {
	// The cost is that of lint's matching, which test does not do, so the limit is reached quickly.
	locals := "locals {\nnames = " + generated(3000, "AN") + "\npatterns = " + generated(3000, "*N") + "\n}"
	block := "program \"pN\" {\nuse \"./module.hcl\" {}\n}"
	for programs, refused := range map[int]bool{5: false, 25: true} {
		source := inMemory(t, "")
		source.ReadFile = func(name string) ([]byte, error) {
			if filepath.Base(name) == "module.hcl" {
				return []byte(locals + "\npass_env = local.names\nunset_env = local.patterns"), nil
			}
			return []byte(`expect "x" { can_read = ["/usr"] }` + blocks(programs, block)), nil
		}
		report, err := cordonc.Test(context.Background(), source, cordonc.TestOptions{})
		if err != nil || overLimit(report.Problems.Err()) != refused || refused && !strings.Contains(report.Problems[0].Message, "checking each program") {
			t.Errorf("%d programs: %v, %v", programs, err, report.Problems)
		}
	}
}

func TestProductsOfEntriesAreBounded(t *testing.T) {
	for name, text := range map[string]func(n int) string{
		"mounts and patterns": func(n int) string {
			return "deny = " + generated(n, "/m/*/N") + blocks(n, `mount "/m/N" { from = optional("/s/N") }`)
		},
		"mounts and expectations": func(n int) string {
			return `expect "x" { can_read = ` + generated(n, "/usr/N") + " }" + blocks(n, `mount "/m/N" { from = "/usr" }`)
		},
		"groups with exceptions": func(n int) string {
			return blocks(n, "group {\ndeny = [\"/g\"]\ndeny_except = [\"/g/a\", \"/g/a/N\"]\n}")
		},
		"deep wildcards": func(n int) string {
			return "read_only = optional(" + generated(100, strings.Repeat("/a", n/2)+"/N") + ")\ndeny = [\"" + strings.Repeat("/**/a", n/2) + "\"]"
		},
		"variables and patterns": func(n int) string {
			return "pass_env = " + generated(6*n, "AN") + "\nunset_env = " + generated(6*n, "*BN*")
		},
		"ask patterns": func(n int) string {
			return "ask {" + blocks(n/5, "path {\nmatch = \"/N.{1000}.{1000}.{1000}\"\nread = \"allow\"\n}") + "\n}"
		},
	} {
		t.Run(name, func(t *testing.T) {
			for n, refused := range map[int]bool{50: false, 1000: true} {
				loaded, err := cordonc.Load(inMemory(t, text(n)), host.Reference(host.Linux, host.AMD64))
				if err != nil {
					t.Fatal(err)
				}
				if _, problems := loaded.Resolve(nil, policy.SearchNothing); overLimit(problems.Err()) != refused || !refused && problems.Err() != nil {
					t.Errorf("with %d: %.300v", n, problems.Err())
				}
			}
		})
	}
}
