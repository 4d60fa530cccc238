package lang

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// cordonKeys returns the keys of Cordon JSON, each with the attribute that it stands for.
func cordonKeys() map[string]string {
	return map[string]string{
		"read_only_paths": "read_only", "read_write_paths": "read_write", "tmpfs_paths": "tmpfs",
		"allow_network": "allow_network", "new_session": "new_session",
		"working_dir": "working_dir", "env": "env", "unset_env": "unset_env",
	}
}

// parseJSON parses with HCL's JSON parser, which keeps places but has no limit on nesting.
func parseJSON(file *diag.File) (hcl.Expression, diag.List) {
	if problems := checkJSON(file); problems != nil {
		return nil, problems
	}
	// In valid JSON a tab is only ever space, and this parser would count it as two columns.
	expr, problems := hcljson.ParseExpression(bytes.ReplaceAll(file.Text, []byte("\t"), []byte(" ")), file.Name)
	if problems.HasErrors() {
		return nil, Diagnostics(file, problems)
	}
	return expr, nil
}

// byteBefore is the place that package json means by an offset.
func byteBefore(file *diag.File, end int64) diag.Range { return file.Span(int(end)-1, int(end)) }

// CheckJSONLimits refuses JSON that is beyond the limits on nesting and numbers. It leaves syntax to the caller.
func CheckJSONLimits(file *diag.File) diag.List {
	decoder := json.NewDecoder(bytes.NewReader(file.Text))
	decoder.UseNumber()
	depth := 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok && isOutsized(string(number)) {
			return diag.List{outsizedNumber(byteBefore(file, decoder.InputOffset()))}
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			if depth++; depth > maxNesting {
				return diag.List{nestedTooDeep(byteBefore(file, decoder.InputOffset()))}
			}
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
	}
	return nil
}

func checkJSON(file *diag.File) diag.List {
	if problems := CheckJSONLimits(file); problems != nil {
		return problems
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(file.Text, new(json.RawMessage))); ok {
		return diag.List{diag.Errorf(byteBefore(file, syntax.Offset), "invalid JSON: %v", syntax).
			WithHint(`JSON takes straight double quotes, and no comments or trailing commas; the empty policy is {}`)}
	}
	for offset, r := range string(file.Text) {
		if _, size := utf8.DecodeRune(file.Text[offset:]); r == utf8.RuneError && size == 1 {
			return diag.List{diag.Errorf(byteBefore(file, int64(offset)+1), "invalid character encoding").WithHint("save the file as UTF-8")}
		}
	}
	return nil
}

func (s *scope) decodeCordon(root hcl.Expression) policy.Policy {
	b, keys, firstAt := s.newBody(0), cordonKeys(), map[string]diag.Range{}
	items, problems := hcl.ExprMap(root)
	if problems.HasErrors() {
		s.report(diag.Errorf(s.src.at(root.StartRange()), "a Cordon policy must be a JSON object").WithHint("the empty policy is {}"))
	}
	for _, item := range items {
		key := s.valueOf(item.Key)
		name := key.AsString()
		row, known := s.language.attribute(keys[name])
		if first, repeated := firstAt[name]; repeated {
			s.report(diag.Errorf(key.at, "the key %q is set twice", name).WithRelated(first, "first set here"))
		} else if known {
			firstAt[name] = key.at
			row.decode(b, attribute{s, name, item.Value})
		} else if _, inHCL := s.language.attribute(name); inHCL && keys[name+"_paths"] == "" {
			s.report(diag.Errorf(key.at, "Cordon JSON has no key %q", name).WithHint("only HCL can say this; cordonc merge converts a file"))
		} else {
			s.suggest(diag.Errorf(key.at, "Cordon JSON has no key %q", name), name, slices.Sorted(maps.Keys(keys)))
		}
	}
	return b.finish(s.src.at(root.StartRange()))
}
