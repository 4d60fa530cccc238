package bwrap

import (
	"bytes"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// Readable returns the script in the form that goldens keep, with the problems of [Invocation.Script].
//
// A golden holds only the lines that an empty policy's form lacks, so:
//   - a line says one thing, and makes sense without its neighbours
//   - one entry of a policy adds a few lines, about five at most
//   - shell code that only some policies need is here for all of them, or for none
//   - there are no source positions, and nothing depends on the order of a policy's entries
//   - the filter is left out, because the seccomp target shows it
func (i Invocation) Readable(command []string) ([]byte, diag.List) {
	script, problems := i.Script(command)
	var out bytes.Buffer
	for line := range strings.Lines(string(script)) {
		text := strings.TrimSpace(line)
		isFilter := strings.HasPrefix(text, `printf '\`)
		repeatsMount := strings.HasPrefix(text, "cordonc_need") || strings.HasSuffix(text, "*) cordonc_dir=$PWD ;;") || strings.HasSuffix(text, "/*) ;;")
		if text != "" && !strings.HasPrefix(text, "#") && !isFilter && !repeatsMount {
			out.WriteString(line)
		}
	}
	return out.Bytes(), problems
}
