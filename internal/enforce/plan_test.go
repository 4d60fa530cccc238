package enforce_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

func invoke(t *testing.T, p policy.Policy, files ...string) (bwrap.Invocation, diag.List) {
	t.Helper()
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/home/u", Cwd: "/p", Files: host.NewMemory(files...), Local: true}
	r, problems := policy.Resolve(p, h, policy.ResolveOptions{})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	plan, problems := enforce.NewPlan(r)
	invocation, more := bwrap.Compile(plan)
	return invocation, append(problems, more...)
}

// mounts returns the options that the policy's own entries call for.
func mounts(invocation bwrap.Invocation) (lines []string) {
	for _, option := range invocation.Options {
		if option.Why != "" {
			lines = append(lines, strings.Join(option.Args, " "))
		}
	}
	return lines
}

func TestRedundantEntriesCollapse(t *testing.T) {
	var files []string
	for i := range 3100 {
		files = append(files, fmt.Sprintf("/p/d%d/", i))
	}
	p := policy.New().ReadOnly(files...)
	if _, problems := invoke(t, p, files...); !strings.Contains(problems.Error(), "at most 9000 arguments") {
		t.Errorf("3,100 separate grants gave: %v", problems)
	}
	invocation, problems := invoke(t, p.ReadOnly("/p").WithDenyWrite(files...), files...)
	if diff := cmp.Diff([]string{"--ro-bind /p /p"}, mounts(invocation)); diff != "" || len(problems) > 0 {
		t.Error(diff, problems)
	}
}

func TestMountSourceCannotBeSwapped(t *testing.T) {
	invocation, _ := invoke(t, policy.New().ReadWrite("/p").Mount("/data", "/p/t/a", policy.ReadOnly), "/p/t/a/")
	want := []string{"--ro-bind /p/t/a /data", "--bind /p /p", "--tmpfs /p/t/a", "--tmpfs /p/t", "--bind /p /p"}
	if diff := cmp.Diff(want, mounts(invocation)); diff != "" {
		t.Error(diff)
	}
}

func TestNoMountPointIsCreatedOnTheHost(t *testing.T) {
	p := policy.New().ReadWrite("/p")
	for want, refused := range map[string]policy.Policy{
		"/p/cache does not exist":   p.Tmpfs("/p/cache"),
		"/p/data does not exist":    p.Mount("/p/data", "/q", policy.ReadOnly),
		"which is a file":           p.Mount("/p/file", "/q", policy.ReadOnly),
		"has a link":                p.Mount("/data", "/q", policy.ReadOnly).Tmpfs("/data/link/x"),
		"there is no directory /p/": p.StartIn("/p/build"),
	} {
		if _, problems := invoke(t, refused, "/p/file", "/q/link -> /p"); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("want an error with %q, got: %v", want, problems)
		}
	}
}

func TestResolverFileShowsNothingElseOfRun(t *testing.T) {
	invocation, _ := invoke(t, policy.New().ReadOnly("/etc/resolv.conf"), "/etc/resolv.conf -> ../run/dns/stub", "/run/dns/stub", "/run/dns/other")
	if args := strings.Join(invocation.Args(), " "); !strings.Contains(args, "--symlink ../run/dns/stub /etc/resolv.conf") {
		t.Errorf("the link is not recreated: %s", args)
	}
	if diff := cmp.Diff([]string{"--ro-bind /run/dns/stub /run/dns/stub"}, mounts(invocation)); diff != "" {
		t.Error(diff)
	}
}

func TestJSONRefusesANameThatItWouldChange(t *testing.T) {
	invocation, _ := invoke(t, policy.New().ReadOnly("/p").Deny("/p/*.key"), "/p/\xff.key")
	if _, problems := invocation.JSON(nil); problems.Err() == nil {
		t.Error("the mask would be put on another name")
	}
	if _, problems := invocation.Script(nil); problems.Err() != nil {
		t.Errorf("the script is refused too: %v", problems)
	}
}

func TestDocsListEveryGap(t *testing.T) {
	const page, heading = "../../docs/targets.md", "\n## Every gap\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(text), heading)
	sentence := func(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }
	var sections strings.Builder
	for _, gap := range enforce.Gaps() {
		var enforcers []string
		for _, target := range targets.All() {
			if slices.Contains(target.Gaps, gap) {
				enforcers = append(enforcers, string(target.Name))
			}
		}
		if gap.UnderRun {
			enforcers = append(enforcers, string(gapname.Run))
		}
		fmt.Fprintf(&sections, "\n### %s\n\n- **Where:** `%s`%s\n- **When:** %s\n- **Risk:** %s\n- **What to do:** %s\n",
			gap.Name, strings.Join(enforcers, "`, `"), lists.Either(gap.ClosedByWrap, ". A unit or container built with `--wrap` does not have it.", ""),
			sentence(gap.When), sentence(gap.Risk), sentence(gap.Remedy+", or accept the gap"))
	}
	testenv.Generated(t, page, before+heading+sections.String())
}
