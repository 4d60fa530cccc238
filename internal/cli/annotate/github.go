package annotate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"

	"github.com/cordonc/cordonc/diag"
)

// GitHub renders the list as workflow commands, which GitHub Actions shows as annotations.
func GitHub(l diag.List) []byte {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out []byte
	for _, d := range l {
		d = d.Masked()
		out = fmt.Appendf(out, "::%s ", [...]string{diag.Note: "notice", diag.Warning: "warning", diag.Error: "error"}[d.Level])
		at := d.At
		if at.File != nil {
			out = fmt.Appendf(out, "file=%s,", property.Replace(escape.Printable(filepath.ToSlash(filepath.Clean(at.File.Name)))))
		}
		if at.Start.Line > 0 {
			out = fmt.Appendf(out, "line=%d,endLine=%d,", at.Start.Line, max(at.Start.Line, at.End.Line))
		}
		// GitHub takes columns only within one line.
		if at.Start.Column > 0 && at.End.Line == at.Start.Line {
			out = fmt.Appendf(out, "col=%d,endColumn=%d,", at.Start.Column, at.End.Column)
		}
		text := paragraph(d)
		for _, related := range d.Related {
			text += fmt.Sprintf("\n%s: %s", related.At, escape.Printable(related.Message))
		}
		out = fmt.Appendf(out, "title=%s::%s\n", property.Replace(escape.Printable(cmp.Or(d.Code, invalidPolicy))), data.Replace(text))
	}
	return out
}
