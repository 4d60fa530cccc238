package policy_test

import (
	"slices"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func resolveForRun(t *testing.T, h host.Host, p policy.Policy) *policy.Resolved {
	t.Helper()
	r, problems := policy.Resolve(p, h, policy.ResolveOptions{Search: policy.SearchShallow})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWithheld(t *testing.T) {
	h := memoryHost("/p/sub/file", "/q/file")
	writable, readable := policy.New().ReadWrite("/p"), policy.New().ReadOnly("/p")
	ownFile, settings := writable, writable
	ownFile.Sources, settings.Reserved = []policy.Path{{Text: "/p/sub/file"}}, []policy.Path{{Dir: "/p/sub", Text: "file"}, {Text: "**/file"}}
	for name, c := range map[string]struct {
		policy policy.Policy
		want   policy.Access
	}{
		"grants alone":                {writable.ReadOnly("/q"), policy.NoAccess},
		"deny outside":                {writable.Deny("/q/file", "/q/**/key"), policy.NoAccess},
		"deny of a whole grant":       {writable.Deny("/p"), policy.NoAccess},
		"deny_write where none write": {readable.WithDenyWrite("**/file"), policy.NoAccess},
		"settings":                    {settings, policy.NoAccess},
		"own file":                    {ownFile, policy.CanWrite},
		"read-only in writable":       {writable.ReadOnly("/p/sub"), policy.CanWrite},
		"deny_write":                  {writable.WithDenyWrite("/p/missing"), policy.CanWrite},
		"pattern in scratch space":    {policy.New().Tmpfs("/s").Deny("**/key"), policy.CanWrite},
		"missing deny":                {readable.Deny("/p/missing"), policy.CanRead},
		"pattern from above":          {readable.Deny("/**/key"), policy.CanRead},
		"floating pattern":            {readable.Deny("**/key"), policy.CanRead},
		"exception in a denied grant": {readable.DenyExcept([]string{"/p"}, []string{"**/file"}), policy.CanRead},
		"deny in a mount's source":    {policy.New().Mount("/m", "/q", policy.ReadOnly).Deny("/m/file"), policy.CanRead},
	} {
		if got := resolveForRun(t, h, c.policy).Withheld(); got != c.want {
			t.Errorf("%s: withholds %s, want %s", name, got, c.want)
		}
	}
}

func TestLinksWithoutASearch(t *testing.T) {
	h := memoryHost("/p/.env -> top", "/p/top", "/p/a/b/.env -> ../../deep", "/p/deep", "/p/a/b/.git -> ../../repo", "/p/repo/config", "/p/repo/index",
		"/p/a/hooks/check -> ../../script", "/p/script", "/p/a/b/passed -> ../../repo", "/p/a/c/.env -> ../../example", "/p/example")
	p := policy.New().ReadWrite("/p").DenyExcept([]string{"**/.env"}, []string{"**/example"}).WithDenyWrite("**/.git/config", "/p/a/hooks/*")
	shallow, full := resolveForRun(t, h, p), mustResolve(t, h, p)
	searched, _ := shallow.Searched()
	leftOpen := resolveForRun(t, h, p.WithAcceptGaps("run:late-match"))
	for _, c := range []struct{ path, shallow, full string }{
		{"/p/top", "none", "none"}, {"/p/script", "read", "read"},
		{"/p/a/b/.env", "none", "none"}, {"/p/deep", "write", "none"},
		{"/p/a/b/.git/config", "read", "read"}, {"/p/a/b/.git/index", "write", "write"}, {"/p/a/b/passed/config", "write", "read"},
		{"/p/a/c/.env", "write", "write"},
	} {
		expectAccess(t, shallow, c.path, c.shallow)
		for _, r := range []*policy.Resolved{full, searched, leftOpen} {
			expectAccess(t, r, c.path, c.full)
		}
	}
	if !slices.Equal(searched.Matches, full.Matches) {
		t.Errorf("a later search found %v, want %v", searched.Matches, full.Matches)
	}
}
