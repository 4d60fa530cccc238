package lsp

import (
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
)

// format changes nothing in a text with a syntax error, which its diagnostics show already.
func format(doc *document, _ documentParams) []textEdit {
	if !policyfile.HCL.Reads(doc.path) || len(doc.content) > policyfile.MaxBytes {
		return nil
	}
	formatted, err := lang.Format(doc.file())
	if err != nil {
		return nil
	}
	return doc.editsTo(string(formatted))
}
