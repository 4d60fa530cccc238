package policyfile

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
)

// Parse parses HCL, within the limits on nesting and numbers. The body is nil if there are errors.
func Parse(file *diag.File) (*hclsyntax.Body, diag.List) {
	if problems := CheckTokens(file); problems != nil {
		return nil, problems
	}
	return ParseTrusted(file)
}

// ParseTrusted is [Parse] without the limits, for text that cordonc itself supplies.
func ParseTrusted(file *diag.File) (*hclsyntax.Body, diag.List) {
	parsed, problems := hclsyntax.ParseConfig(file.Text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, Diagnostics(file, problems)
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// Diagnostics converts the errors that HCL reports in file.
func Diagnostics(file *diag.File, problems hcl.Diagnostics) (converted diag.List) {
	for _, problem := range problems[:min(len(problems), MaxProblems+1)] {
		at := diag.Range{File: file}
		if problem.Subject != nil {
			at = Range(file, *problem.Subject)
		}
		summary := strings.ToLower(problem.Summary[:1]) + problem.Summary[1:]
		detail := strings.Join(strings.Fields(problem.Detail), " ")
		d := diag.Diagnostic{Level: diag.Error, At: at, Message: summary, Hint: detail}
		if problem.Summary == "Attribute redefined" {
			d = redefined(file, d)
		}
		converted.Add(d)
	}
	return converted
}

// redefined rewords HCL's error for an attribute that is set twice, which pasting a hint leads to.
// HCL gives the first place only in its text.
func redefined(file *diag.File, d diag.Diagnostic) diag.Diagnostic {
	place := regexp.MustCompile(`^The argument (".*?") was already set at .*:(\d+),\d+-\d+\. `).FindStringSubmatch(d.Hint)
	if place == nil {
		return d
	}
	d.Message = "attribute redefined: " + place[1] + " is already set on line " + place[2]
	return d.WithHint("set it once: move these entries into the list at %s:%s, or keep one of the two values", file.Name, place[2])
}

// Range converts a range that HCL reports in file.
func Range(file *diag.File, r hcl.Range) diag.Range {
	return diag.Range{File: file, Start: diag.Pos(r.Start), End: diag.Pos(r.End)}
}
