package lang

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// WithAnswers returns a policy file, as it was saved, with the path blocks, hosts and ports
// of answers added. All that the file held stays as it is. An INI file takes only
// path blocks, which go under the section for program.
func WithAnswers(name string, saved []byte, answers policy.Policy, program string) ([]byte, error) {
	file, problems := policyfile.Decode(name, saved)
	if problems != nil {
		return nil, problems
	}
	text := slices.Clip(file.Text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	switch {
	case policyfile.INI.Reads(name):
		return policyfile.WithLineEndsOf(saved, appendINI(text, answers.Ask.Paths, program)), nil
	case !policyfile.HCL.Reads(name):
		return nil, errors.New("Cordon JSON cannot store an answer") //nolint:staticcheck // a name
	}
	body, problems := policyfile.Parse(file)
	if problems != nil {
		return nil, problems
	}

	added := policy.Policy{AllowHosts: answers.AllowHosts, LoopbackPorts: answers.LoopbackPorts}
	out := &printer{language: sharedLanguage()}
	if end := endOfLastAsk(body, text); end < 0 {
		added.Ask.Paths = answers.Ask.Paths
	} else if len(answers.Ask.Paths) > 0 {
		out.block("ask", func() {
			for _, block := range answers.Ask.Paths {
				out.askPath(block)
			}
		})
		blocks := bytes.TrimSuffix(bytes.TrimPrefix(hclwrite.Format(out.text.Bytes()), []byte("ask {")), []byte("}\n"))
		text = slices.Concat(text[:end], blocks, text[end:])
		out.text.Reset()
	}
	printAsk(out, added)
	if added.Ask = (policy.Asking{}); len(added.AllowHosts)+len(added.LoopbackPorts) > 0 {
		// A group can repeat an attribute, which the file may compute.
		out.block("group", func() { out.body(added) })
	}
	if out.text.Len() > 0 {
		text = fmt.Appendf(text, "\n%s", hclwrite.Format(out.text.Bytes()))
	}
	return policyfile.WithLineEndsOf(saved, text), out.problems.Err()
}

// endOfLastAsk returns the offset of the line that closes the file's last ask block,
// or -1 if it has none that ends on a line of its own.
func endOfLastAsk(body *hclsyntax.Body, text []byte) int {
	for _, block := range slices.Backward(body.Blocks) {
		if end := block.CloseBraceRange.Start.Byte; block.Type == "ask" {
			if text[end-1] != '\n' {
				break
			}
			return end
		}
	}
	return -1
}
