package policyfile

import (
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// The limits on input. MaxEntries and MaxProblems apply to one command-line policy with all that it uses.
const (
	MaxBytes       = 1 << 20
	MaxNesting     = 100
	MaxEntries     = 100_000
	maxTokens      = 600_000
	maxJoinedBytes = 1 << 30
	MaxProblems    = 200
	// A number's text is slow to make in proportion to its exponent.
	MaxNumberBytes    = 64
	maxExponentDigits = 2
)

// IsOutsized reports whether text starts like a number and would be slow to use as one.
func IsOutsized(text string) bool {
	if text == "" || !strings.Contains("+-.0123456789", text[:1]) {
		return false
	}
	exponent := strings.LastIndexAny(text, "eEpP")
	digits := strings.TrimLeft(text[exponent+1:], "+-")
	return len(text) > MaxNumberBytes || exponent >= 0 && len(digits) > maxExponentDigits && strings.Trim(digits, "0123456789") == ""
}

// OutsizedNumber is the error for such a number.
func OutsizedNumber(at diag.Range) diag.Diagnostic {
	return diag.Errorf(at, "the number is beyond the limit of %d digits and an exponent of 99", MaxNumberBytes)
}

// NestedTooDeep is the error for nesting beyond [MaxNesting].
func NestedTooDeep(at diag.Range) diag.Diagnostic {
	return diag.Errorf(at, "nesting is deeper than the limit of %d levels", MaxNesting).
		WithHint("each bracket, block and chained operator is a level")
}
