package policyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/cordonc/cordonc/diag"
)

// ParseJSON parses with HCL's JSON parser, which keeps places but has no limit on nesting.
func ParseJSON(file *diag.File) (hcl.Expression, diag.List) {
	if problems := CheckJSON(file); problems != nil {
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
		if number, ok := token.(json.Number); ok && IsOutsized(string(number)) {
			return diag.List{OutsizedNumber(byteBefore(file, decoder.InputOffset()))}
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			if depth++; depth > MaxNesting {
				return diag.List{NestedTooDeep(byteBefore(file, decoder.InputOffset()))}
			}
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
	}
	return nil
}

// CheckJSON refuses JSON that is invalid or beyond the limits.
func CheckJSON(file *diag.File) diag.List {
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
