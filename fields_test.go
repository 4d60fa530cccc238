package cordonc_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// samples has, for each field of the IR, a policy that sets it.
var samples = map[string]string{
	"Grants":            `read_only = ["/srv"]`,
	"Denials":           `deny = ["/usr/secret"]`,
	"DenyWrite":         `deny_write = ["/dev/zero"]`,
	"WorkingDir":        `working_dir = "/usr"`,
	"Env":               `env = { A = "1" }`,
	"PassEnv":           `pass_env = ["A"]`,
	"UnsetEnv":          `unset_env = ["TERM"]`,
	"NewSession":        `new_session = false`,
	"AllowNetwork":      `allow_network = true`,
	"Baseline":          `baseline = false`,
	"AllowHosts":        `allow_hosts = ["example.org"]`,
	"DenyHosts":         `deny_hosts = ["example.org"]`,
	"LoopbackPorts":     `loopback_ports = [5432]`,
	"ListenPorts":       `listen_ports = [3000]`,
	"Limits.WallTime":   `limits { wall_time = "1s" }`,
	"Limits.CPUTime":    `limits { cpu_time = "1s" }`,
	"Limits.Memory":     `limits { memory = "1GiB" }`,
	"Limits.FileSize":   `limits { file_size = "1GiB" }`,
	"Limits.OutputSize": `limits { output_size = "1GiB" }`,
	"Limits.TmpfsSize":  `limits { tmpfs_size = "1GiB" }`,
	"Limits.Processes":  `limits { processes = 9 }`,
	"Limits.OpenFiles":  `limits { open_files = 99 }`,
	"Syscalls":          `syscalls { deny = ["getpid"] }`,
	"MachServices":      `mach_services = ["org.example"]`,
	"AcceptGaps":        `accept_gaps = ["pass-env"]`,
	"Ask":               `ask { within = ["/srv"] }`,
	"Expect":            `expect "tools" { can_read = ["/usr"] }`,
	"Code":              `code "elixir" { sets = ["pure"] }`,
	"Branches":          `program "vi" { read_only = ["/srv"] }`,
}

// settings holds what a sample needs beside it to have any effect.
var settings = map[string]policy.Policy{"DenyHosts": policy.New().WithAllowNetwork(true)}

// TestEveryField fails for a field of the IR that some stage would drop in silence.
func TestEveryField(t *testing.T) {
	for field := range reflect.TypeFor[policy.Policy]().Fields() {
		switch field.Name {
		case "Sources", "Reserved": // Loading sets them, and no file can.
		case "Limits":
			for limit := range field.Type.Fields() {
				t.Run(limit.Name, func(t *testing.T) { checkField(t, "Limits."+limit.Name, slices.Concat(field.Index, limit.Index)) })
			}
		default:
			t.Run(field.Name, func(t *testing.T) { checkField(t, field.Name, field.Index) })
		}
	}
}

func checkField(t *testing.T, name string, index []int) {
	if samples[name] == "" {
		t.Fatal("the field has no sample")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	command := []string{"vi"}
	source := func(text string) cordonc.Source {
		return cordonc.Source{Files: []string{"sample.hcl"}, Flags: settings[name], ReadFile: func(string) ([]byte, error) { return []byte(text), nil }}
	}
	load := func(text string) *cordonc.Loaded {
		loaded, err := cordonc.Load(source(text), host.Reference(host.Linux, host.AMD64))
		must(err)
		return loaded
	}
	isSet := func(p policy.Policy) bool { return !reflect.ValueOf(p).FieldByIndex(index).IsZero() }
	sample := load(samples[name])

	other := policy.New().ReadOnly("/other")
	if !isSet(policy.Combine(other, sample.Policy)) || !isSet(policy.Combine(sample.Policy, other)) {
		t.Error("merging drops it")
	}
	printed, err := lang.Print(sample.Policy)
	if must(err); !isSet(load(string(printed)).Policy) {
		t.Errorf("printing drops it:\n%s", printed)
	}

	var inputs [2][]byte
	for i, loaded := range []*cordonc.Loaded{load(""), sample} {
		resolved, _ := loaded.Resolve(command, policy.SearchNothing)
		inputs[i], err = loaded.LintInput(resolved)
		must(err)
	}
	if bytes.Equal(inputs[0], inputs[1]) {
		t.Error("lint rules cannot see it")
	}

	changes, err := cordonc.Diff(source(samples[name]), source(""))
	if must(err); len(changes) == 0 {
		t.Error("diff misses its removal: add a row to comparisons in policy/diff.go")
	}
	for _, target := range targets.Names[compile.Target]() {
		explanation, err := cordonc.Explain(source(samples[name]), cordonc.ExplainOptions{Target: target, Command: command, Host: cordonc.HostOptions{Portable: true}})
		must(err)
		if !slices.ContainsFunc(explanation.Entries, func(e explain.Entry) bool { return e.At.Filename() == "sample.hcl" && !e.Implied && e.Status != "" }) {
			t.Errorf("it has no status on %s: add a row to sections in internal/explain/explain.go", target)
		}
	}
}
