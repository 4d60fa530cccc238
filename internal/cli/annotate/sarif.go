// Package annotate puts diagnostics beside the code: in the formats that code hosts show there, or as comments.
package annotate

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"

	"github.com/cordonc/cordonc/diag"
)

// Tool is what a SARIF log says of the run that made it.
type Tool struct {
	Version string
	// Summaries describes the rules, by name.
	Summaries map[string]string
	// Failed is true if some file could not be checked.
	Failed bool
}

// invalidPolicy is the rule under which SARIF files the errors that have no code.
const invalidPolicy = "invalid-policy"

type (
	sarifLog struct {
		Schema  string      `json:"$schema"`
		Version string      `json:"version"`
		Runs    [1]sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version,omitzero"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations [1]struct {
			Successful bool `json:"executionSuccessful"`
		} `json:"invocations"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Summary sarifText `json:"shortDescription"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitzero"`
		Related   []sarifLocation `json:"relatedLocations,omitzero"`
	}
	sarifLocation struct {
		ID       int       `json:"id,omitzero"`
		Message  sarifText `json:"message,omitzero"`
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndLine     int `json:"endLine,omitzero"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
)

// SARIF renders the list as a SARIF 2.1.0 log. GitHub rejects one in which
// a result has no location, so pass what Report.InFiles returns.
func SARIF(l diag.List, tool Tool) []byte {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Invocations[0].Successful = !tool.Failed
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "cordonc", tool.Version, []sarifRule{}
	indexOf := map[string]int{}
	for _, d := range l {
		d = d.Masked()
		id := cmp.Or(d.Code, invalidPolicy)
		if _, listed := indexOf[id]; !listed {
			indexOf[id] = len(driver.Rules)
			driver.Rules = append(driver.Rules, sarifRule{id, sarifMessage(cmp.Or(tool.Summaries[id], id))})
		}
		result, text := sarifResult{RuleID: id, RuleIndex: indexOf[id], Level: d.Level.String()}, paragraph(d)
		if d.At.File != nil {
			result.Locations = []sarifLocation{locationOf(d.At)}
		}
		for i, related := range d.Related {
			if related.At.IsFile() {
				location := locationOf(related.At)
				location.ID, location.Message = i+1, sarifMessage(related.Message)
				result.Related = append(result.Related, location)
			} else if related.At.File != nil {
				text += "\n" + related.At.String() + ": " + escape.Printable(related.Message)
			}
		}
		result.Message = sarifMessage(text)
		run.Results = append(run.Results, result)
	}
	text, _ := jsonfmt.Indented(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", [1]sarifRun{run}}) // It always encodes.
	return text
}

// sarifMessage keeps a user's "[text](url)" from being read as a link, and "{0}" as a placeholder.
func sarifMessage(text string) sarifText {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifText{strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")}
}

func locationOf(r diag.Range) (location sarifLocation) {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(r.File.Name))}
	if filepath.IsAbs(r.File.Name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region = sarifRegion{max(r.Start.Line, 1), r.Start.Column, r.End.Line, r.End.Column}
	return location
}

// paragraph returns the message and its advice, for reports that have one text for both.
func paragraph(d diag.Diagnostic) string {
	text := escape.Printable(d.Message)
	if d.Detail != "" {
		text += "\nnote: " + escape.Printable(d.Detail)
	}
	if d.Hint != "" {
		text += "\nhint: " + escape.Printable(d.Hint)
	}
	return text
}
