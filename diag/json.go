package diag

import (
	"encoding/json"

	"github.com/cordonc/cordonc/internal/base/jsonfmt"
)

type jsonPlace struct {
	File      string `json:"file,omitzero"`
	Line      int    `json:"line,omitzero"`
	Column    int    `json:"column,omitzero"`
	EndLine   int    `json:"end_line,omitzero"`
	EndColumn int    `json:"end_column,omitzero"`
}

type jsonRelated struct {
	Message string `json:"message"`
	jsonPlace
}

type jsonFinding struct {
	Level   string `json:"level"`
	Rule    string `json:"rule,omitzero"`
	Message string `json:"message"`
	jsonPlace
	Related []jsonRelated `json:"related,omitzero"`
	Why     string        `json:"why,omitzero"`
	Hint    string        `json:"hint,omitzero"`
	Fixable bool          `json:"fixable,omitzero"`
}

func (r Range) jsonPlace() jsonPlace {
	return jsonPlace{r.Filename(), r.Start.Line, r.Start.Column, r.End.Line, r.End.Column}
}

// MarshalJSON spells a place as [List.JSON] does.
func (r Range) MarshalJSON() ([]byte, error) { return json.Marshal(r.jsonPlace()) }

// UnmarshalJSON reads what [Range.MarshalJSON] writes. The place has no text to quote.
func (r *Range) UnmarshalJSON(data []byte) error {
	var place jsonPlace
	err := json.Unmarshal(data, &place)
	*r = Range{Start: Pos{Line: place.Line, Column: place.Column}, End: Pos{Line: place.EndLine, Column: place.EndColumn}}
	if place.File != "" {
		r.File = &File{Name: place.File}
	}
	return err
}

// JSON renders the list as an array with one object for each diagnostic.
func (l List) JSON() []byte {
	findings := make([]jsonFinding, len(l))
	for i, d := range l {
		d = d.Masked()
		findings[i] = jsonFinding{
			Level: d.Level.String(), Rule: d.Code, Message: d.Message, jsonPlace: d.At.jsonPlace(),
			Why: d.Detail, Hint: d.Hint, Fixable: d.Removable,
		}
		for _, related := range d.Related {
			findings[i].Related = append(findings[i].Related, jsonRelated{related.Message, related.At.jsonPlace()})
		}
	}
	text, _ := jsonfmt.Indented(findings) // Text, numbers and booleans always encode.
	return text
}
