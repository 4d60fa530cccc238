package enforce_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/policy"
)

func TestCoveredLinkDoesNotDisplaceAMask(t *testing.T) {
	p := policy.New().ReadOnly("/data/key").Mount("/data", "/q", policy.ReadOnly).Deny("/q/key")
	invocation, _ := invoke(t, p, "/data/key -> /other", "/other", "/q/key")
	if got := mounts(invocation); !slices.Contains(got, "--ro-bind /dev/null /data/key") {
		t.Errorf("the key is not hidden by %q", got)
	}
}

func TestDeniedMountStillNeedsItsMountPoint(t *testing.T) {
	p := policy.New().ReadWrite("/p").Mount("/p/data", "/q", policy.ReadOnly).Deny("/q")
	if _, problems := invoke(t, p, "/p/", "/q/"); !strings.Contains(problems.Error(), "/p/data does not exist") {
		t.Errorf("the command could create /p/data, and the plan says: %v", problems)
	}
}

func TestNothingIsMountedUnderAHiddenFile(t *testing.T) {
	p := policy.New().Tmpfs("/s").DenyExcept([]string{"/s/file", "/s/file/x"}, []string{"/s/file/x"})
	invocation, _ := invoke(t, p, "/s/file")
	if got := mounts(invocation); !slices.Equal(got, []string{"--tmpfs /s", "--ro-bind /dev/null /s/file"}) {
		t.Errorf("the mounts are %q", got)
	}
}

func TestNothingIsMountedBehindALinkOfAHiddenMount(t *testing.T) {
	p := policy.New().Mount("/data", "/q", policy.ReadOnly).ReadOnly("/data/dir/file").Deny("/q")
	if _, problems := invoke(t, p, "/q/dir -> /elsewhere", "/data/dir/file"); !strings.Contains(problems.Error(), "has a link") {
		t.Errorf("the plan says: %v", problems)
	}
}
