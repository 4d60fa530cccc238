package lang

import (
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func TestBaselineFollowsTheLinksOfMacOS(t *testing.T) {
	const xcode = "/Applications/Xcode_16.4.app"
	h := host.Reference(host.Darwin, host.ARM64)
	h.Files = host.NewMemory(
		"/var -> private/var", "/private/var/db/xcode_select_link -> "+xcode+"/Contents/Developer",
		xcode+"/Contents/Developer/usr/bin/git", xcode+"/Contents/SharedFrameworks/a", "/Applications/Other.app/a",
		"/System/Cryptexes/App -> ../../System/Volumes/Preboot/Cryptexes/App", "/System/Volumes/Preboot/Cryptexes/App/usr/bin/safaridriver",
	)
	baseline, err := NewLoader(Options{}).Baseline(false)
	if err != nil {
		t.Fatal(err)
	}
	r, problems := policy.Resolve(policy.New(), h, policy.ResolveOptions{Baseline: baseline.Select(policy.Condition{Platform: host.Darwin})})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]policy.Access{
		"/private/var/db/xcode_select_link/usr/bin/git": policy.CanRead,
		xcode + "/Contents/SharedFrameworks/a":          policy.CanRead,
		"/System/Cryptexes/App/usr/bin/safaridriver":    policy.CanRead,
		"/Applications/Other.app/a":                     policy.NoAccess,
	} {
		if got := r.Follow(file).Access; got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}
