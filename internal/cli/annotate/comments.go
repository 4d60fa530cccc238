package annotate

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
)

// IgnoreComments returns a generated policy with an ignore comment above each finding, for its reader to review.
// The reason is the prefix and the finding's message. It also returns the findings that got one, once for each rule and line.
func IgnoreComments(policy []byte, findings diag.List, prefix string) (commented []byte, ignored diag.List) {
	number := 0
	for line := range bytes.Lines(policy) {
		number++
		var rules []string
		for _, finding := range findings {
			if finding.At.Start.Line == number && finding.Code != "" && !finding.At.InPreset() && !slices.Contains(rules, finding.Code) {
				rules, ignored = append(rules, finding.Code), append(ignored, finding)
				commented = fmt.Appendf(commented, "# cordonc:ignore %s REVIEW: %s%s\n", finding.Code, prefix, escape.Printable(finding.Message))
			}
		}
		commented = append(commented, line...)
	}
	return commented, ignored
}
