package policyfile

import (
	"fmt"
	"strings"
	"unicode"
)

// Quote returns an HCL string that stands for text, which must be UTF-8.
func Quote(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for i, r := range text {
		switch index := strings.IndexRune("\"\\\n\r\t", r); {
		case index >= 0:
			quoted.WriteString(`\` + `"\nrt`[index:index+1])
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&quoted, `\U%08x`, r)
		// HCL's escape for "${" and "%{" doubles the sign, and is misread just after another one.
		case !unicode.IsPrint(r) || isSign(r) && i+1 < len(text) && isSign(rune(text[i+1])):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		case isSign(r) && strings.HasPrefix(text[i+1:], "{"):
			quoted.WriteString(string(r) + string(r))
		default:
			quoted.WriteRune(r)
		}
	}
	return quoted.String() + `"`
}

func isSign(r rune) bool { return r == '$' || r == '%' }
