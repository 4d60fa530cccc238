package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
)

// Parse parses HCL, within the limits on nesting and numbers. The body is nil if there are errors.
func Parse(file *diag.File) (*hclsyntax.Body, diag.List) {
	if problems := checkTokens(file); problems != nil {
		return nil, problems
	}
	return parseTrusted(file)
}

func parseTrusted(file *diag.File) (*hclsyntax.Body, diag.List) {
	parsed, problems := hclsyntax.ParseConfig(file.Text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, Diagnostics(file, problems)
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// Diagnostics converts the errors that HCL reports in file.
func Diagnostics(file *diag.File, problems hcl.Diagnostics) (converted diag.List) {
	for _, problem := range problems[:min(len(problems), maxProblems+1)] {
		at := diag.Range{File: file}
		if problem.Subject != nil {
			at = Range(file, *problem.Subject)
		}
		summary := strings.ToLower(problem.Summary[:1]) + problem.Summary[1:]
		detail := strings.Join(strings.Fields(problem.Detail), " ")
		converted.Add(diag.Diagnostic{Level: diag.Error, At: at, Message: summary, Hint: detail})
	}
	return converted
}

// visit calls found with each node of type T under root.
func visit[T hclsyntax.Node](root hclsyntax.Node, found func(T)) {
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if match, ok := node.(T); ok {
			found(match)
		}
		return nil
	})
}
