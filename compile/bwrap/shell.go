package bwrap

import (
	"fmt"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
)

// shell builds the text of a POSIX sh script.
type shell struct{ strings.Builder }

func (s *shell) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// section starts a paragraph with a comment.
func (s *shell) section(comment string) { s.line("\n# %s", escape.Printable(comment)) }

// octal returns bytes as a format for printf.
func octal(data []byte) string {
	var out strings.Builder
	for _, b := range data {
		fmt.Fprintf(&out, `\%o`, b)
	}
	return out.String()
}
