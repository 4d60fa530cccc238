package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// PresetVariable is a variable of a preset that a user's file or a flag brings in, with its value.
type PresetVariable struct {
	// File is what places call the preset, as in "preset:git".
	File, Name string
	// UsedAt is the use block or flag.
	UsedAt diag.Range

	value cty.Value
}

// Value returns the value as HCL.
func (v PresetVariable) Value() string { return string(hclwrite.TokensForValue(v.value).Bytes()) }

// Flipped returns the variable with its other value, if it is a bool.
func (v PresetVariable) Flipped() []PresetVariable {
	if v.value.IsNull() || v.value.Type() != cty.Bool {
		return nil
	}
	v.value = v.value.Not()
	return []PresetVariable{v}
}

// WithEach returns the variable once for each entry, with that added, if it is a list.
func (v PresetVariable) WithEach(entries []string) []PresetVariable {
	if v.value.IsNull() || !v.value.Type().IsTupleType() && !v.value.Type().IsListType() {
		return nil
	}
	return lists.Map(entries, func(entry string) PresetVariable {
		longer := v
		longer.value = cty.TupleVal(append(v.value.AsValueSlice(), cty.StringVal(entry)))
		return longer
	})
}

// PresetVariables returns those that the policies loaded so far depend on.
func (l *Loader) PresetVariables() []PresetVariable { return slices.Clone(l.presetVariables) }

// With returns a loader that reads no file again, and gives a preset's variable that value wherever the user could.
func (l *Loader) With(changed PresetVariable) *Loader {
	other := l.again(l.Options)
	other.changed = changed
	return other
}

// presetVariable records a variable's value if it is a [PresetVariable], and returns the value to use.
func (s *scope) presetVariable(name string, value cty.Value) cty.Value {
	if !s.src.preset || s.call.at.File == nil || s.call.at.InPreset() || !value.IsWhollyKnown() || value.ContainsMarked() {
		return value
	}
	if s.changed.File == s.src.Name && s.changed.Name == name {
		return s.changed.value
	}
	s.presetVariables = append(s.presetVariables, PresetVariable{s.src.Name, name, s.call.at, value})
	return value
}
