package lint

import (
	"bytes"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// inputNames says under which fields of the input each field of the IR appears.
var inputNames = map[string]string{
	"Grants": "read_only read_write tmpfs sockets devices mount", "Denials": "deny deny_except", "DenyWrite": "deny_write", "GitConfig": "deny_write",
	"WorkingDir": "working_dir", "Env": "env", "PassEnv": "pass_env", "UnsetEnv": "unset_env",
	"NewSession": "new_session", "AllowNetwork": "allow_network", "Baseline": "baseline",
	"AllowHosts": "allow_hosts", "DenyHosts": "deny_hosts", "LoopbackPorts": "loopback_ports", "ListenPorts": "listen_ports",
	"Endpoints": "endpoint", "PublishPorts": "publish_ports", "PrivateHosts": "private_hosts",
	"Limits": "limits", "Syscalls": "syscalls", "MachServices": "mach_services", "AcceptGaps": "accept_gaps", "Expect": "expect",
	"Ask":  "ask",
	"Code": "code",
	// Each branch is judged with an input of its own, and the files are not entries.
	"Branches": "", "Sources": "", "Reserved": "",
}

func TestInputHasEveryFieldOfThePolicy(t *testing.T) {
	for field := range reflect.TypeFor[policy.Policy]().Fields() {
		names, listed := inputNames[field.Name]
		if !listed || slices.ContainsFunc(strings.Fields(names), func(name string) bool { return parseNeed(name) == nil }) {
			t.Errorf("rules cannot see Policy.%s: add it to input, input.schema.json and inputNames", field.Name)
		}
	}
}

func compiledSchema(t *testing.T) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(InputSchema))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource("input.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("input.json")
}

func TestSchemaDescribesEveryField(t *testing.T) {
	var compare func(where string, goType reflect.Type, schema *jsonschema.Schema)
	compare = func(where string, goType reflect.Type, schema *jsonschema.Schema) {
		properties, required := map[string]*jsonschema.Schema{}, []string{}
		for part := schema; part != nil; part = part.Ref {
			maps.Copy(properties, part.Properties)
			required = append(required, part.Required...)
		}
		switch goType.Kind() {
		case reflect.Pointer:
			compare(where, goType.Elem(), schema)
		case reflect.Slice:
			compare(where, goType.Elem(), schema.Items2020)
		case reflect.Map:
			compare(where, goType.Elem(), schema.AdditionalProperties.(*jsonschema.Schema))
		case reflect.Struct:
			for _, f := range fieldsOf(goType) {
				name := f.name
				if properties[name] == nil || f.optional == slices.Contains(required, name) {
					t.Errorf("the schema lacks %s.%s, or is wrong on whether it is required", where, name)
					continue
				}
				compare(where+"."+name, f.goType, properties[name])
				delete(properties, name)
			}
			for name := range properties {
				t.Errorf("the input has no %s.%s", where, name)
			}
		}
	}
	compare("input", reflect.TypeFor[input](), compiledSchema(t))
}

// anyPolicy draws from entries that many rules object to.
func anyPolicy(t *rapid.T) policy.Policy {
	path := rapid.SampledFrom([]string{
		"/", "~", "~/.ssh", "~/.ssh/id", "~/.config", "~/.local/bin", "/etc", "/var/spool", ".", "./a", "./a/b", "./notes", "/srv",
	})
	word := rapid.SampledFrom([]string{"A", "LD_PRELOAD", "API_TOKEN"})
	call := rapid.SampledFrom([]string{"bpf", "read", "execve"})
	p := policy.New()
	steps := []func() policy.Policy{
		func() policy.Policy { return p.ReadOnly(path.Draw(t, "path")) },
		func() policy.Policy { return p.ReadWrite(path.Draw(t, "path")) },
		func() policy.Policy { return p.ReadWrite(path.Draw(t, "path")).Tmpfs("/srv") },
		func() policy.Policy { return p.Mount("/data", "~/.ssh", policy.ReadWrite).Deny("**/*.key") },
		func() policy.Policy { return p.Deny(path.Draw(t, "path")).WithDenyWrite(path.Draw(t, "path")) },
		func() policy.Policy {
			return p.DenyExcept([]string{path.Draw(t, "path")}, []string{path.Draw(t, "path")})
		},
		func() policy.Policy { return p.StartIn(path.Draw(t, "path")) },
		func() policy.Policy { return p.Sockets("/run/docker.sock", "/run/user/1/bus").Devices("/dev/sda") },
		func() policy.Policy {
			return p.WithEnv(word.Draw(t, "name"), "x7Kq2mVw9Lp4").WithUnsetEnv(word.Draw(t, "name"))
		},
		func() policy.Policy {
			return p.WithPassEnv(word.Draw(t, "name"), "AWS_*").WithMachServices("com.apple.secd")
		},
		func() policy.Policy {
			return p.WithAllowSyscalls(call.Draw(t, "call")).WithDenySyscalls(call.Draw(t, "call"))
		},
		func() policy.Policy {
			return policy.Combine(p, policy.New().WithAllowNetwork(rapid.Bool().Draw(t, "on")))
		},
		func() policy.Policy {
			return p.WithNewSession(false).WithAllowHosts("*.org", "localhost", "0.0.0.0/0").WithDenyHosts("localhost:1").
				WithLoopbackPorts(1).WithListenPorts(80).WithPublishPorts(81).WithPrivateHosts("git.example.org:22").
				WithLimits(policy.Limits{WallTime: policy.Limit[time.Duration]{Value: time.Hour}})
		},
	}
	for range rapid.IntRange(0, 8).Draw(t, "entries") {
		p = steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")]()
	}
	return oneBody(p)
}

// quickAndThorough returns the usual linter, and one that runs every rule, fully compiled, on the whole input.
func quickAndThorough(t *testing.T) (quick, thorough *Linter) {
	quick, err := New(Options{})
	thorough, _ = New(Options{})
	whole, loadErr := Options{RuleDirs: []string{"rules"}}.loadRules()
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	thorough.active = nil
	for _, rule := range whole {
		rule.Needs, rule.Paths, rule.Tables, rule.at = nil, nil, nil, diag.Range{}
		thorough.active = append(thorough.active, activeRule{rule, rule.trigger()})
	}
	return quick, thorough
}

// A rule's needs may repeat the start or end of the names that it looks for.
func TestNeedsCoverEveryVariableThatARuleNames(t *testing.T) {
	quick, thorough := quickAndThorough(t)
	p := policy.New().WithAllowNetwork(true)
	for _, rule := range builtinRules() {
		file, _ := rule.source()
		for _, quoted := range regexp.MustCompile(`"([A-Z_*]{3,})"`).FindAllStringSubmatch(string(file.Text), -1) {
			p = p.WithPassEnv(quoted[1], "X"+quoted[1]).WithEnv(strings.ReplaceAll(quoted[1], "*", "X"), "value")
		}
	}
	var alone []policy.Policy
	for _, name := range p.PassEnv {
		alone = append(alone, policy.New().WithAllowNetwork(true).WithPassEnv(name.Text))
	}
	for _, variable := range p.Env {
		alone = append(alone, policy.New().WithEnv(variable.Name, variable.Value))
	}
	var all diag.List
	for _, one := range alone {
		subject := Subject{Resolved: resolve(t, one, machine())}
		got, _ := quick.Check(t.Context(), subject)
		want, _ := thorough.Check(t.Context(), subject)
		if diff := cmp.Diff(codes(want), codes(got)); diff != "" {
			t.Errorf("%v %v\n%s", one.PassEnv, one.Env, diff)
		}
		all.Add(want...)
	}
	if found := codes(all); !slices.Contains(found, "loader-variable") || !slices.Contains(found, "token-in-pass-env") {
		t.Errorf("only these rules fired: %v", found)
	}
}

// The shortcuts are: building only part of the input, and without JSON, skipping rules by their needs, and skipping compiler stages.
func TestShortcutsChangeNothing(t *testing.T) {
	quick, thorough := quickAndThorough(t)
	schema, h := compiledSchema(t), machine("/src/app/.git/", "/src/app/notes", "/home/me/.aws/")

	generator := rapid.Custom(anyPolicy)
	for seed := range 150 {
		resolved, problems := policy.Resolve(generator.Example(seed), h, policy.ResolveOptions{Search: policy.SearchNothing})
		if problems.Reaches(diag.Error) {
			continue
		}
		subject := Subject{Resolved: resolved}
		got, err := quick.Check(t.Context(), subject)
		want, thoroughErr := thorough.Check(t.Context(), subject)
		if diff := cmp.Diff(want.Text(diag.Plain), got.Text(diag.Plain)); diff != "" || err != nil || thoroughErr != nil {
			t.Fatalf("seed %d: %v, %v\n%s", seed, err, thoroughErr, diff)
		}

		text, _ := quick.Input(subject)
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err := schema.Validate(document); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		facts, _ := quick.gather(resolved, Subject{})
		if termsOf(facts).input(nil).Value.Compare(ast.MustInterfaceToValue(document)) != 0 {
			t.Fatalf("seed %d: rules see %v, and the JSON is %s", seed, termsOf(facts).input(nil), text)
		}
	}
}
