// Package jsonfmt gives all JSON that cordonc writes one layout.
package jsonfmt

import (
	"bytes"
	"encoding/json"
)

// Indented spells JSON as every report and emitted file does: two spaces
// for each level, "<", ">" and "&" as they are, and a final newline.
func Indented[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
