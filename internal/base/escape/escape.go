// Package escape keeps a user's text from being acted on where it is shown or stored.
package escape

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Printable escapes what a terminal or a one-line comment would act on:
// control characters, direction overrides and bytes that are not UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Regexp returns a pattern for one path, which must be UTF-8. It is safe in HCL and in INI files.
func Regexp(path string) string {
	var pattern strings.Builder
	// HCL would compose the accents.
	plainOnly := !norm.NFC.IsNormalString(path)
	for i, r := range path {
		if strings.ContainsRune("$#=", r) || r == ' ' && i == len(path)-1 || Printable(string(r)) != string(r) || r < ' ' || r > '~' && plainOnly {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		} else {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String()
}
