package lang

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
)

// The costs of functions whose result can be far larger than their arguments.

func joinCost(_ *scope, _ diag.Range, args []cty.Value) (steps int) {
	for _, list := range args[1:] {
		if !list.IsNull() {
			steps += list.LengthInt() * len(args[0].AsString()) / bytesPerStep
		}
	}
	return steps
}

func replaceCost(_ *scope, _ diag.Range, args []cty.Value) int {
	return strings.Count(args[0].AsString(), args[1].AsString()) * len(args[2].AsString()) / bytesPerStep
}

func splitCost(_ *scope, _ diag.Range, args []cty.Value) int {
	return 2 * strings.Count(args[1].AsString(), args[0].AsString())
}

// formatCost takes each verb to print the largest argument, padded to each number in the verb, in every row.
func formatCost(s *scope, at diag.Range, args []cty.Value) int {
	template, rows := args[0].AsString(), 1
	verbs, padding, numeric := scanVerbs(template)
	columns := make([][]cty.Value, len(args)-1)
	for i, arg := range args[1:] {
		if columns[i] = []cty.Value{arg}; arg.Type().IsTupleType() && !arg.IsNull() {
			columns[i] = arg.AsValueSlice()
		}
		rows = max(rows, len(columns[i]))
	}
	largest := 0
	for _, column := range columns {
		before := s.steps
		for _, cell := range column {
			s.spendOnSize(at, cell, 0)
			if numeric {
				s.checkNumeric(at, cell)
			}
		}
		largest = max(largest, (s.steps-before)/max(len(column), 1))
	}
	return rows * min((len(template)+padding)/bytesPerStep+len(columns)+verbs*(bodySteps+largest), maxSteps)
}

// scanVerbs counts the verbs of a format, adds up their widths and precisions, and says if any takes a number.
func scanVerbs(template string) (verbs, padding int, numeric bool) {
	inVerb, number := false, 0
	for _, c := range template {
		switch {
		case !inVerb:
			inVerb = c == '%'
		case '0' <= c && c <= '9':
			number = min(number*10+int(c-'0'), maxSteps*bytesPerStep)
		default:
			padding, number = padding+number, 0
			if !strings.ContainsRune("#+- .[]", c) {
				inVerb, verbs, numeric = false, verbs+1, numeric || !strings.ContainsRune("%sqvt", c)
			}
		}
	}
	return verbs, padding, numeric
}
