package cordonc_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// TestEveryField fails for a field of the IR that some stage would drop in silence.
func TestEveryField(t *testing.T) {
	fields := fieldsOf(reflect.TypeFor[policy.Policy](), "")
	for name := range samples {
		if !slices.Contains(fields, name) {
			t.Errorf("there is no field %s", name)
		}
	}
	for _, name := range fields {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, exists := samples[name]
			if !exists {
				t.Fatal("the field has no sample: add one to fields_samples_test.go")
			}
			checkFrontEnd(t, name, s)
			checkEnforcement(t, name, s)
			checkGolden(t, s)
		})
	}
}

// nestedFields are the fields whose own fields are each tested.
var nestedFields = []string{"Endpoints", "Endpoints.Credentials", "Limits", "Syscalls", "Syscalls.Rules", "Syscalls.Rules.Args", "Ask", "Ask.Paths", "Code", "Code.Elixir", "Code.JavaScript"}

// setByLoading are the fields that no attribute sets.
var setByLoading = []string{"Sources", "Reserved", "Syscalls.Rules.FromProfile", "Syscalls.Rules.Arch"}

func fieldsOf(block reflect.Type, prefix string) (names []string) {
	if block.Kind() == reflect.Slice {
		block = block.Elem()
	}
	for field := range block.Fields() {
		switch name := prefix + field.Name; {
		case slices.Contains(nestedFields, name):
			names = append(names, fieldsOf(field.Type, name+".")...)
		case field.Type != reflect.TypeFor[diag.Range]() && !slices.Contains(setByLoading, name):
			names = append(names, name)
		}
	}
	return names
}

// valueAt spells a field, such as "Ask.Paths.Read", in every element of the lists on the way, and without places.
func valueAt(v reflect.Value, field string) string {
	var parts []string
	switch first, rest, _ := strings.Cut(field, "."); {
	case v.Type() == reflect.TypeFor[diag.Range]():
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, valueAt(v.Index(i), field))
		}
	case first != "":
		return valueAt(v.FieldByName(first), rest)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, valueAt(v.Field(i), ""))
		}
	default:
		return fmt.Sprint(v)
	}
	return fmt.Sprint(parts)
}

// sampleCommand selects the sample's program block.
var sampleCommand = []string{"vi"}

func sampleSource(text string) cordonc.Source {
	return cordonc.Source{Files: []string{"sample.hcl"}, ReadFile: func(name string) ([]byte, error) {
		if filepath.Base(name) == "profile.json" {
			return []byte(sampleProfile), nil
		}
		return []byte(text), nil
	}}
}

func loadSample(t *testing.T, text string) *cordonc.Loaded {
	t.Helper()
	h := host.Reference(host.Linux, host.AMD64)
	h.Files = host.NewMemory("/srv/file", "/srv/dir/", "/opt/", "/usr/secret", "/home/user/", "/project/")
	loaded, err := cordonc.Load(sampleSource(text), h)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func checkFrontEnd(t *testing.T, field string, s sample) {
	with, without := loadSample(t, s.with()), loadSample(t, s.without())
	value := func(p policy.Policy) string { return valueAt(reflect.ValueOf(p), field) }
	if value(with.Policy) == value(without.Policy) {
		t.Fatal("the sample does not change it")
	}
	other := policy.New().ReadOnly("/other")
	if value(policy.Combine(other, with.Policy)) == value(policy.Combine(other, without.Policy)) ||
		value(policy.Combine(with.Policy, other)) == value(policy.Combine(without.Policy, other)) {
		t.Error("merging drops it")
	}

	var printed, inputs [2]string
	for i, loaded := range []*cordonc.Loaded{with, without} {
		text, printErr := lang.Print(loaded.Policy)
		resolved, _ := loaded.Resolve(sampleCommand, policy.SearchNothing)
		input, err := loaded.LintInput(resolved)
		if err := errors.Join(printErr, err); err != nil {
			t.Fatal(err)
		}
		printed[i], inputs[i] = string(text), string(input)
	}
	// A profile is printed as the rules that it has.
	if reloaded := loadSample(t, printed[0]); printed[0] == printed[1] ||
		field != "Syscalls.Profiles" && value(reloaded.Policy) == value(loadSample(t, printed[1]).Policy) {
		t.Errorf("printing drops it:\n%s", printed[0])
	}
	if inputs[0] == inputs[1] {
		t.Error("lint rules cannot see it")
	}

	changes, err := cordonc.Diff(sampleSource(s.with()), sampleSource(s.without()))
	if err != nil || len(changes) == 0 {
		t.Errorf("diff misses its removal: add a row to comparisons in policy/diff.go (error: %v)", err)
	}
}

// checkGolden requires that a policy's golden shows the field, and that the policy can be read back from it.
func checkGolden(t *testing.T, s sample) {
	with := loadSample(t, s.with())
	written := facts.Of(with.Policy, with.Host)
	if maps.Equal(written, facts.Of(loadSample(t, s.without()).Policy, with.Host)) {
		t.Fatal("goldens drop it: add a row to kinds in internal/policy/facts")
	}
	bodies, err := written.Bodies(with.Host)
	if err != nil {
		t.Fatal(err)
	}
	original, _ := with.Resolve(sampleCommand, policy.SearchNothing)
	with.Policy = policy.Combine(bodies[""], bodies[sampleCommand[0]])
	read, _ := with.Resolve(sampleCommand, policy.SearchNothing)
	if changes := policy.Diff(original, read); len(changes) > 0 {
		t.Errorf("read back from its golden, the policy %s", changes[0].Message)
	}
}
