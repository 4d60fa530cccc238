package lint

import (
	"reflect"
	"testing"
)

func TestNeeds(t *testing.T) {
	facts := reflect.ValueOf(input{
		ReadOnly: []grant{{grantRef: grantRef{Origin: "preset"}, Optional: true}, {grantRef: grantRef{Origin: "file"}, EnsureDir: true}},
		Env:      []variable{{name: name{Name: "LD_AUDIT"}}},
		Baseline: toggle{Value: true},
		Watched:  map[string][]reach{"a-rule": {{Paths: []reached{{Writable: true}}}}},
	})
	for text, want := range map[string]bool{
		"read_only": true, "read_write": false, "working_dir": false, "working_dir.!grant": false,
		"baseline.value": true, "allow_network.value": false,
		"*.optional": true, "*.rivals": false,
		"watched.a-rule.paths.writable": true, "watched.*.paths.writable": true, "watched.other": false, "watched.*.paths.named": false,
		"env.!secret": true, "watched.*.paths.!writable": false,
		"env.name=X|LD_*": true, "env.name=LD_": false, "env.name=!LD_*": false, "env.name=!X": true,
		"read_only.optional&origin=preset": true, "read_only.optional&origin=!preset": false, "read_only.optional&ensure_dir": false,
		"env&baseline.value": true, "env&allow_network.value": false,
	} {
		if met := parseNeed(text); met == nil || met(facts) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
	for _, text := range []string{"read_wrte", "env.name.more", "env.!name", "env.secret=true", "env.secret&other"} {
		if parseNeed(text) != nil {
			t.Errorf("%s: no input has it", text)
		}
	}
}
