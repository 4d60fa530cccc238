package oci_test

import (
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func TestStandInForALinkToAPinnedDirectory(t *testing.T) {
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Files: host.NewMemory("/link -> p/dir", "/p/dir/secret")}
	r, _ := policy.Resolve(policy.New().ReadWrite("/p", "/link").Deny("/p/dir/secret"), h, policy.ResolveOptions{})
	plan, _ := enforce.NewPlan(r)
	spec, warnings := oci.Compile(plan, nil)
	writable := map[string]bool{}
	for _, mount := range spec.Mounts {
		writable[mount.Destination+" from "+mount.Source] = !slices.Contains(mount.Options, "rro")
	}
	if _, hidden := writable["/link/secret from /dev/null"]; !hidden || !writable["/link from /p/dir"] {
		t.Errorf("want /link writable and its secret hidden, got %v", writable)
	}
	if len(warnings) != 1 || warnings[0].Code != "inexact-link" {
		t.Errorf("want one warning of the link, got %v", warnings)
	}
}
