package lang

import (
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

func TestPresetsAreFormattedAndLoad(t *testing.T) {
	for _, preset := range Presets() {
		file, _ := policyfile.Decode(preset.Name, preset.Text)
		if formatted, err := Format(file); err != nil || string(formatted) != string(file.Text) {
			t.Errorf("%s is not formatted: %v", preset.Name, err)
		}
		p, err := NewLoader(Options{Host: referenceHost(), AllowUnsetVars: true}).Preset(preset.Name, diag.Range{})
		if err != nil || len(p.Sources) > 0 {
			t.Errorf("%s: sources %v, error %v", preset.Name, p.Sources, err)
		}
		for _, grant := range p.Select(policy.Condition{Platform: host.Linux}).Grants {
			if grant.Origin != policy.FromPreset {
				t.Errorf("%s: %s comes from %s", preset.Name, grant.Path, grant.Origin)
			}
		}
	}
}

func TestBaselineGrantsResolverFilesOnlyWithNetwork(t *testing.T) {
	for _, os := range []host.OS{host.Linux, host.Darwin} {
		for _, network := range []bool{false, true} {
			p, err := NewLoader(Options{}).Baseline(network)
			if err != nil {
				t.Fatal(err)
			}
			granted := map[string]bool{}
			for _, grant := range p.Select(policy.Condition{Platform: os}).Grants {
				granted[grant.Path.Text] = grant.Origin == policy.FromBaseline
			}
			if !granted["/usr"] || (granted["/etc/resolv.conf"] || granted["/private/etc/resolv.conf"]) != network {
				t.Errorf("%s, network %v: %v", os, network, granted)
			}
		}
	}
}

func BenchmarkSmallPolicyAndBaseline(b *testing.B) {
	text := []byte(`read_only   = ["/usr/share"]
read_write  = ["/tmp/workspace"]
tmpfs       = ["/tmp"]
working_dir = "/tmp/workspace"
env         = { MYAPP_ENV = "production" }
`)
	options := Options{Host: host.Reference(host.Linux, host.AMD64), ReadFile: func(string) ([]byte, error) { return text, nil }}
	for b.Loop() {
		loader := NewLoader(options)
		if _, err := loader.File("policy.hcl"); err != nil {
			b.Fatal(err)
		}
		if _, err := loader.Baseline(false); err != nil {
			b.Fatal(err)
		}
	}
}
