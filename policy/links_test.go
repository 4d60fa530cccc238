package policy_test

import (
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func expectAccess(t *testing.T, r *policy.Resolved, path, want string) {
	t.Helper()
	if got := accessTo(r, path); got != want {
		t.Errorf("access to %s is %s, want %s", path, got, want)
	}
}

func TestHidingALinkKeepsItsTargetProtected(t *testing.T) {
	h := memoryHost("/p/dir/.env -> ../secret", "/p/secret")
	expectAccess(t, mustResolve(t, h, policy.New().ReadWrite("/p").Deny("**/.env").Deny("/p/dir")), "/p/secret", "none")
}

// The command can remove such a link, so nothing may depend on it.
func TestPatternForAnyDirectoryCrossesNoLink(t *testing.T) {
	r := mustResolve(t, memoryHost("/p/self -> .", "/p/key", "/p/sub/key"), policy.New().ReadOnly("/p").Deny("/p/*/**/key"))
	expectAccess(t, r, "/p/sub/key", "none")
	expectAccess(t, r, "/p/self/sub/key", "none")
	expectAccess(t, r, "/p/key", "read")
}

// The file is writable under its own name, and no mount could refuse it only under this one.
func TestLinkOutOfAProtectedDirectoryLeavesTheProtection(t *testing.T) {
	r := mustResolve(t, memoryHost("/p/link -> dir", "/p/dir/out -> ../free", "/p/dir/file", "/p/free"), policy.New().ReadWrite("/p").WithDenyWrite("/p/link"))
	expectAccess(t, r, "/p/link/file", "read")
	expectAccess(t, r, "/p/link/out", "write")
}

func TestPathEndsAtAHiddenLink(t *testing.T) {
	p := policy.New().ReadWrite("/p").DenyExcept([]string{"/p/dir"}, []string{"**/open"})
	expectAccess(t, mustResolve(t, memoryHost("/p/dir/link -> /q", "/q/open"), p), "/p/dir/link/open", "none")
}

func TestDenyIgnoresAHostLinkThatAMountCovers(t *testing.T) {
	p := policy.New().Mount("/data", "/q", policy.ReadOnly).Deny("/data/key")
	expectAccess(t, mustResolve(t, memoryHost("/data/key -> /elsewhere", "/q/key"), p), "/data/key", "none")
}

func TestDeniedLinkIsNotRecreatedInScratchSpace(t *testing.T) {
	p := policy.New().Tmpfs("/s").ReadOnly("/s/link").Deny("/s/link")
	if links := mustResolve(t, memoryHost("/s/link -> /q", "/q/"), p).Links(); len(links) > 0 {
		t.Errorf("the sandbox has %v", links)
	}
}

func TestExceptionMatchesNothingBeyondAPlantableLink(t *testing.T) {
	h := memoryHost("/p/link -> .", "/p/file")
	// A real file system looks through a link in the middle of a path, and this one does not.
	h.Files = lookingThrough{h.Files}
	for _, match := range mustResolve(t, h, policy.New().ReadWrite("/p").DenyExcept([]string{"/q"}, []string{"/p/link/file"})).Matches {
		t.Errorf("matched %s", match.Path)
	}
}

type lookingThrough struct{ host.FS }

func (l lookingThrough) Kind(path string) (host.Kind, error) {
	if path == "/p/link/file" {
		path = "/p/file"
	}
	return l.FS.Kind(path)
}

func TestReadOnlyPathCannotRestOnAReplaceableLink(t *testing.T) {
	if _, problems := resolveOn(memoryHost("/p/link -> sub", "/p/sub/"), policy.New().ReadWrite("/p").ReadOnly("/p/link")); problems.Err() == nil {
		t.Error("replacing the link would make /p/sub writable in the next run, and the policy was accepted")
	}
}

func TestTmpfsIsTheRealDirectoryOnMacOS(t *testing.T) {
	h := memoryHost("/s/link -> /q", "/q/")
	h.OS = host.Darwin
	expectAccess(t, mustResolve(t, h, policy.New().Tmpfs("/s")), "/s/file", "write")
	if _, problems := resolveOn(h, policy.New().Tmpfs("/s").ReadOnly("/s/link")); problems.Err() == nil {
		t.Error("a link that the command could have planted was followed")
	}
}

func TestNamesThatNoMountCanHoldAreCreatable(t *testing.T) {
	h := memoryHost("/s/link -> /q", "/q/", "/p/link -> /q")
	for name, p := range map[string]policy.Policy{
		"beyond a link in scratch space": policy.New().Tmpfs("/s").ReadOnly("/s/link").Deny("/s/link/key"),
		"with two spellings":             policy.New().Tmpfs("/s").Deny("/s/cl\u00e9"),
		"behind an excepted link":        policy.New().ReadWrite("/p").DenyExcept([]string{"/p/link"}, []string{"/p/l*"}),
	} {
		if len(mustResolve(t, h, p).Creatable()) == 0 {
			t.Errorf("a denied name %s is not reported", name)
		}
	}
}

func TestDeniedLinkProtectsWhatItLeadsToInside(t *testing.T) {
	p := policy.New().ReadOnly("/p").Mount("/data", "/q", policy.ReadOnly).Deny("**/.env")
	expectAccess(t, mustResolve(t, memoryHost("/p/.env -> /data/key", "/q/key"), p), "/p/.env", "none")
}
