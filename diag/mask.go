package diag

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

// masked returns d without the secrets of the files that it points to.
func (d Diagnostic) masked() Diagnostic {
	var applied []*Mask
	for _, place := range append([]Related{{At: d.At}}, d.Related...) {
		if place.At.File == nil || place.At.File.Mask == nil || slices.Contains(applied, place.At.File.Mask) {
			continue
		}
		mask := place.At.File.Mask
		applied = append(applied, mask)
		d.Message, d.Detail, d.Hint = mask.Apply(d.Message), mask.Apply(d.Detail), mask.Apply(d.Hint)
		d.Related = slices.Clone(d.Related)
		for i := range d.Related {
			d.Related[i].Message = mask.Apply(d.Related[i].Message)
		}
	}
	return d
}
