package enforce_test

import (
	"slices"
	"testing"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func TestStandInForALinkIntoAHiddenDirectoryIsSealed(t *testing.T) {
	p := policy.New().Tmpfs("/s").ReadOnly("/q", "/s/link").DenyExcept([]string{"/q"}, []string{"/q/dir/open"})
	invocation, _ := invoke(t, p, "/s/link -> /q/dir", "/q/dir/open/", "/q/dir/secret")
	steps := invocation.Plan.StepsWithoutLinks()
	if !slices.ContainsFunc(steps, func(step enforce.Step) bool { return step.Path == "/s/link/open" && step.Op == enforce.Bind }) {
		t.Fatalf("the exception is not shown under the link: %+v", steps)
	}
	if !slices.ContainsFunc(steps, func(step enforce.Step) bool { return step.Path == "/s/link" && step.Sealed() }) {
		t.Errorf("the command can make files in /s/link: %+v", steps)
	}
}
