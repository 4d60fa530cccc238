// Package redact replaces secrets in text.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Mask keeps secrets out of text for people. A nil Mask hides nothing.
type Mask struct{ replacer *strings.Replacer }

// NewMask returns a mask that shows, in place of each secret, the text that it maps to.
func NewMask(secrets map[string]string) *Mask {
	var pairs []string
	// The longest come first, or one that starts with another would show in part.
	for _, secret := range slices.SortedFunc(maps.Keys(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, secret, secrets[secret])
	}
	return &Mask{strings.NewReplacer(pairs...)}
}

// Apply returns text without the secrets.
func (m *Mask) Apply(text string) string {
	if m == nil {
		return text
	}
	return m.replacer.Replace(text)
}
