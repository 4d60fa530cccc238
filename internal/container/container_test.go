package container_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func TestMountsAndGaps(t *testing.T) {
	baseline := policy.Policy{Grants: []policy.Grant{
		{Kind: policy.ReadOnly, Path: policy.Path{Text: "/usr"}, Origin: policy.FromBaseline},
		{Kind: policy.Tmpfs, Path: policy.Path{Text: "~"}, Origin: policy.FromBaseline},
	}}
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/home/me", Cwd: "/", Files: host.NewMemory("/usr/bin/curl", "/usr/share/app/x", "/srv/a/key", "/home/me/.ssh/id")}
	for name, c := range map[string]struct {
		policy policy.Policy
		want   []string
	}{
		"the image has the baseline's files": {policy.New(), nil},
		"a grant among them is the host's":   {policy.New().ReadOnly("/usr/share/app"), []string{"bind /usr/share/app"}},
		"a pin stays in view":                {policy.New().ReadWrite("/srv").Deny("/srv/a/key"), []string{"bind /srv writable", "bind /srv/a writable", "hide /srv/a/key", "late-match"}},
		"a deny in the image":                {policy.New().Deny("/usr/bin/curl"), []string{"image-files"}},
		"a deny in the private home":         {policy.New().Deny("~/.ssh"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			r, problems := policy.Resolve(c.policy, h, policy.ResolveOptions{Baseline: baseline})
			if err := problems.Err(); err != nil {
				t.Fatal(err)
			}
			made, problems := container.New(r)
			var got []string
			for _, m := range made.Mounts {
				op := map[enforce.Op]string{enforce.Bind: "bind", enforce.Tmpfs: "tmpfs", enforce.HideFile: "hide"}[m.Op]
				got = append(got, fmt.Sprint(op, " ", m.Path, map[bool]string{true: " writable"}[m.Writable]))
			}
			for _, problem := range problems {
				got = append(got, problem.Code)
			}
			if diff := cmp.Diff(append([]string{"tmpfs /home/me writable"}, c.want...), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
