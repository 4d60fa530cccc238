package lang

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// optional() and ensure_dir() put a mark before the text of a path. A prefix
// stays with its own string through every function and loop, which cty's marks
// do not, and no path or variable can hold its NUL.
const (
	optionalMark = "\x00?\x00"
	ensureMark   = "\x00+\x00"
	// seedMark is followed by a file's name and text, each in hexadecimal and ended by a NUL.
	seedMark = "\x00=\x00"
)

// cutMarks splits the marks from the start of a string.
func cutMarks(text string) (marks, rest string) {
	rest = text
	for {
		if strings.HasPrefix(rest, optionalMark) || strings.HasPrefix(rest, ensureMark) {
			rest = rest[len(optionalMark):]
		} else if _, after, found := cutSeed(rest); found {
			rest = after
		} else {
			return text[:len(text)-len(rest)], rest
		}
	}
}

// cutSeed splits a seed's mark from the start of a string.
func cutSeed(text string) (seed policy.SeedFile, rest string, found bool) {
	encoded, found := strings.CutPrefix(text, seedMark)
	if !found {
		return seed, text, false
	}
	parts := strings.SplitN(encoded, "\x00", 3)
	if len(parts) < 3 {
		return seed, text, false
	}
	name, nameErr := hex.DecodeString(parts[0])
	content, contentErr := hex.DecodeString(parts[1])
	return policy.SeedFile{Name: string(name), Text: string(content)}, parts[2], nameErr == nil && contentErr == nil
}

// seedIn returns the file that the marks ask for, if any.
func seedIn(marks string) policy.SeedFile {
	seed, _, _ := cutSeed(marks[max(strings.Index(marks, seedMark), 0):])
	return seed
}

// ensureDir is ensure_dir(path) and ensure_dir(path, name, text).
func ensureDir(s *scope, args []value) cty.Value {
	switch len(args) {
	case 1:
		return marking(ensureMark)(s, args)
	case 2:
		return s.fail(diag.Errorf(args[1].at, "ensure_dir() needs the file's text after its name"))
	}
	name, nameOK := s.text(args[1])
	text, textOK := s.text(args[2])
	if !nameOK || !textOK || !s.has(args[0], cty.String) {
		return cty.DynamicVal
	}
	return cty.StringVal(fmt.Sprintf("%s%x\x00%x\x00%s%s", seedMark, name, text, ensureMark, args[0].AsString()))
}

func hasMark(text string) bool {
	return strings.Contains(text, optionalMark) || strings.Contains(text, ensureMark)
}

// marking returns a function that marks a path, or each path of a list.
func marking(mark string) func(*scope, []value) cty.Value {
	return func(s *scope, args []value) cty.Value {
		markOne := func(v value) cty.Value {
			switch {
			case v.IsNull():
				return v.Value
			case v.Type() != cty.String:
				return s.fail(v.mismatch(cty.String))
			}
			return cty.StringVal(mark + v.AsString())
		}
		if !args[0].Type().IsTupleType() || args[0].IsNull() {
			return markOne(args[0])
		}
		marked := args[0].AsValueSlice()
		for i, element := range marked {
			marked[i] = markOne(args[0].element(element))
		}
		return cty.TupleVal(marked)
	}
}

// ofPath returns a function of a path that keeps its marks.
func ofPath(part func(string) string) func(*scope, []value) cty.Value {
	return func(s *scope, args []value) cty.Value {
		if !isString(args[0].Value) {
			return s.fail(args[0].mismatch(cty.String))
		}
		marks, text := cutMarks(args[0].AsString())
		return cty.StringVal(marks + part(text))
	}
}

// callerVariable is env(). An empty variable counts as unset, or "${env("DIR")}/" would grant the root.
func callerVariable(s *scope, args []value) cty.Value {
	name, ok := s.text(args[0])
	if !ok {
		return cty.DynamicVal
	}
	switch text := s.readVariable(name, args[0].at); {
	case text != "":
		return cty.StringVal(text)
	case len(args) == 2:
		return args[1].Value
	}
	problem := diag.Errorf(args[0].at, "the environment variable %s is not set, or is empty", name).
		WithHint(`set it, or give a default: env(%q, "...")`, name)
	if !s.Host.Local && s.Host.Env == nil {
		problem.Detail = "this output is for another machine, so your own environment is not read"
	}
	return s.fail(problem)
}

func coalesce(s *scope, args []value) cty.Value {
	for _, arg := range args {
		if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
			return arg.Value
		}
	}
	return s.fail(diag.Errorf(args[0].at, "every argument of coalesce() is null or empty"))
}

func contains(s *scope, args []value) cty.Value {
	elements, ok := s.elements(args[0])
	if !ok {
		return cty.DynamicVal
	}
	return cty.BoolVal(slices.ContainsFunc(elements, func(element value) bool { return element.RawEquals(args[1].Value) }))
}

func distinct(s *scope, args []value) cty.Value {
	elements, ok := s.elements(args[0])
	if !ok {
		return cty.DynamicVal
	}
	var kept []cty.Value
	seen := map[string]bool{}
	for _, element := range elements {
		s.spend(element.at, callSteps)
		if key := element.GoString(); !seen[key] {
			seen[key], kept = true, append(kept, element.Value)
		}
	}
	return cty.TupleVal(kept)
}

func length(s *scope, args []value) cty.Value {
	switch arg := args[0]; {
	case isString(arg.Value):
		return cty.NumberIntVal(int64(utf8.RuneCountInString(arg.AsString())))
	case !arg.IsNull() && arg.CanIterateElements():
		return cty.NumberIntVal(int64(arg.LengthInt()))
	}
	return s.fail(args[0].mismatch(cty.List(cty.DynamicPseudoType)))
}

func lookup(s *scope, args []value) cty.Value {
	key, ok := s.text(s.coerced(args[1], cty.String))
	switch {
	case !ok || !s.has(args[0], cty.Map(cty.DynamicPseudoType)):
		return cty.DynamicVal
	case args[0].Type().HasAttribute(key):
		return args[0].GetAttr(key)
	}
	return args[2].Value
}

func merge(s *scope, args []value) cty.Value {
	merged := map[string]cty.Value{}
	for _, arg := range args {
		if arg.IsNull() {
			continue
		}
		if !s.has(arg, cty.Map(cty.DynamicPseudoType)) {
			return cty.DynamicVal
		}
		maps.Copy(merged, arg.AsValueMap())
	}
	return cty.ObjectVal(merged)
}
