package oci_test

import (
	"testing"

	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func TestRootsSpecLetsAGrantedDeviceBeOpened(t *testing.T) {
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Files: host.NewMemory("/dev/fuse%")}
	limited := policy.New().WithLimits(policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: 1 << 30}})
	for name, c := range map[string]struct {
		policy          policy.Policy
		devices, memory bool
	}{
		"neither":  {policy.New(), false, false},
		"a limit":  {limited, false, true},
		"a device": {policy.New().Devices("/dev/fuse"), true, false},
		"both":     {limited.Devices("/dev/fuse"), true, true},
	} {
		r, _ := policy.Resolve(c.policy, h, policy.ResolveOptions{})
		plan, _ := enforce.NewPlan(r)
		spec, _ := oci.Compile(plan, nil)
		got := spec.Linux.Resources
		if devices, memory := got != nil && len(got.Devices) > 0, got != nil && got.Memory != nil; devices != c.devices || memory != c.memory {
			t.Errorf("%s: the resources are %+v", name, got)
		}
	}
}
