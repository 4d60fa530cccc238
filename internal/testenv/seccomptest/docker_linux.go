package seccomptest

import (
	"encoding/json"
	"testing"

	docker "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// DockerProfile returns Docker's stock profile as a file, and as Docker hands it to
// a runtime on this machine for a process with no capabilities.
func DockerProfile(t testing.TB) (file []byte, spec *specs.LinuxSeccomp) {
	t.Helper()
	file, err := json.MarshalIndent(docker.DefaultProfile(), "", "\t")
	if err == nil {
		spec, err = docker.GetDefaultProfile(&specs.Spec{Process: &specs.Process{Capabilities: &specs.LinuxCapabilities{}}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return file, spec
}

// LoadProfile returns the policy that is just a profile, with no baseline. It fails the test on any warning.
func LoadProfile(t testing.TB, profile []byte) policy.Policy {
	t.Helper()
	files := map[string][]byte{"/policy.hcl": []byte("baseline = false\nsyscalls { profile = \"profile.json\" }\n"), "/profile.json": profile}
	loader := lang.NewLoader(lang.Options{Host: host.Host{Local: true}, ReadFile: func(path string) ([]byte, error) { return files[path], nil }})
	loaded, err := loader.File("/policy.hcl")
	if warnings := loader.Finish(); err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return loaded
}
