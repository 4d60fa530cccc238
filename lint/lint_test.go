package lint

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func machine(files ...string) host.Host {
	return host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/home/me", Cwd: "/src/app", Files: host.NewMemory(files...)}
}

func resolve(t testing.TB, p policy.Policy, h host.Host) *policy.Resolved {
	t.Helper()
	baseline := policy.New().ReadOnly("/usr").Tmpfs("/tmp", "~")
	for i := range baseline.Grants {
		baseline.Grants[i].Origin = policy.FromBaseline
	}
	resolved, problems := policy.Resolve(p, h, policy.ResolveOptions{Baseline: baseline, Search: policy.SearchNothing})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return resolved
}

func check(t testing.TB, options Options, subject Subject) diag.List {
	t.Helper()
	linter, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := linter.Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func codes(findings diag.List) (codes []string) {
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

func oneBody(p policy.Policy) policy.Policy {
	for i := range p.Grants {
		p.Grants[i].Body = "body"
	}
	return p
}

func TestFactsReachTheRules(t *testing.T) {
	p := policy.New()
	for name, c := range map[string]struct {
		policy policy.Policy
		files  []string
		want   []string
	}{
		"empty":                   {policy: p},
		"workspace":               {policy: oneBody(p.ReadOnly("/usr/share").ReadWrite("/tmp/w").Tmpfs("/tmp").StartIn("/tmp/w").WithEnv("A", "b"))},
		"start outside":           {policy: p.StartIn("/srv"), want: []string{"working-dir-inaccessible"}},
		"start in the baseline":   {policy: p.StartIn("/usr/share"), want: []string{"working-dir-inaccessible"}},
		"start under a deny":      {policy: p.ReadOnly("/srv").Deny("/srv/a").StartIn("/srv/a/b"), want: []string{"working-dir-inaccessible"}},
		"start in a mount":        {policy: p.Mount("/data", "/srv", policy.ReadOnly).StartIn("/data/a")},
		"one body":                {policy: oneBody(p.ReadOnly("/srv").ReadWrite("/srv")), want: []string{"conflicting-grants"}},
		"tmpfs and a grant":       {policy: p.Tmpfs("/srv").ReadOnly("/srv"), want: []string{"conflicting-grants"}},
		"two mounts":              {policy: p.Mount("/d", "/a", policy.ReadOnly).Mount("/d", "/b", policy.ReadOnly), want: []string{"conflicting-grants"}},
		"root":                    {policy: p.ReadWrite("/"), want: []string{"writable-root", "readable-credentials"}},
		"home":                    {policy: p.ReadWrite("~"), want: []string{"writable-home", "readable-credentials"}},
		"home by a mount":         {policy: p.Mount("/data", "/home", policy.ReadWrite), want: []string{"writable-home", "readable-credentials"}},
		"home by a link":          {policy: p.ReadWrite("/disk"), files: []string{"/home/me -> /disk/me", "/disk/me/"}, want: []string{"writable-home", "readable-credentials"}},
		"part of home":            {policy: p.ReadWrite("~/.cache/app")},
		"linked start-up file":    {policy: p.ReadWrite("~/dotfiles"), files: []string{"/home/me/.bashrc -> dotfiles/bashrc"}, want: []string{"writable-startup-file"}},
		"protected start-up file": {policy: p.ReadWrite("~/dotfiles").WithDenyWrite("~/.bashrc"), files: []string{"/home/me/.bashrc -> dotfiles/bashrc"}},
		"repository":              {policy: p.ReadWrite("."), files: []string{"/src/app/.git/"}, want: []string{"writable-git-hooks"}},
		"one hook":                {policy: p.ReadWrite(".git/hooks/pre-commit"), want: []string{"writable-git-hooks"}},
		"carved hooks":            {policy: p.ReadWrite(".").ReadOnly(".git/hooks", ".git/config"), files: []string{"/src/app/.git/"}},
		"keys by a mount":         {policy: p.Mount("/keys", "~/.ssh", policy.ReadOnly), want: []string{"readable-credentials"}},
		"keys denied":             {policy: p.ReadOnly("~").Deny("~/.ssh")},
		"set and unset":           {policy: p.WithEnv("AB", "c").WithUnsetEnv("A*"), want: []string{"env-set-and-unset"}},
	} {
		t.Run(name, func(t *testing.T) {
			findings := check(t, Options{}, Subject{Resolved: resolve(t, c.policy, machine(c.files...))})
			if diff := cmp.Diff(c.want, codes(findings)); diff != "" {
				t.Errorf("%s\n%s", diff, findings.Text(diag.Plain))
			}
		})
	}
}
