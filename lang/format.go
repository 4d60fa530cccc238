package lang

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// maxPaddingBytes bounds the spaces that lining up "=" and comments could add.
const maxPaddingBytes = 64 << 20

// Format returns an HCL file in the canonical layout. It changes only white space,
// and evaluates nothing. If the syntax is wrong, the error is a [diag.List].
// A file in another format stays as it is, unless it is another sandbox's configuration, which is an error.
func Format(file *diag.File) ([]byte, error) {
	if !policyfile.HCL.Reads(file.Name) {
		return file.Text, pointingToImport(&source{File: file}, nil)
	}
	if _, problems := policyfile.Parse(file); problems != nil {
		return nil, pointingToImport(&source{File: file}, problems.Sorted())
	}
	if at, excessive := excessivePadding(file); excessive {
		return nil, diag.List{diag.Errorf(at, "lining up this line with its neighbours could pass the limit of 64 MiB").
			WithHint("break the line, or put empty lines around it")}
	}
	formatted := bytes.TrimSpace(hclwrite.Format(file.Text))
	if len(formatted) == 0 {
		return formatted, nil
	}
	return append(formatted, '\n'), nil
}

// excessivePadding finds a run of lines in which one is so wide that aligning the rest with it takes too much memory.
func excessivePadding(file *diag.File) (at diag.Range, excessive bool) {
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Name, hcl.InitialPos)
	var lineStart, lines, widest, padding int
	aligned := false
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenEqual || token.Type == hclsyntax.TokenComment {
			if width := token.Range.Start.Byte - lineStart; width > widest {
				widest, at = width, policyfile.Range(file, token.Range)
			}
			aligned = true
		}
		if token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			if lines++; padding+lines*widest > maxPaddingBytes {
				return at, true
			}
			if !aligned {
				padding, lines, widest = padding+lines*widest, 0, 0
			}
			lineStart, aligned = token.Range.End.Byte, false
		}
	}
	return at, false
}
