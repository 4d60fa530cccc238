package bwrap

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/policy"
)

// Readable returns the script in the form that goldens keep, with the problems of [Invocation.Script].
//
// A golden contains only the lines that an empty policy's form lacks, so:
//   - a line says one thing, and makes sense without its neighbours
//   - one entry of a policy adds a few lines, about five at most
//   - shell code that only some policies need is here for all of them, or for none
//   - there are no source positions, and nothing depends on the order of a policy's entries
//   - the filter is left out, because the seccomp target shows it, and so is the code that plans the mounts
func (i Invocation) Readable(command []string) ([]byte, diag.List) {
	_, problems := i.Script(command)
	all := entries(i.Plan)
	// A group's number depends on those before it, so its first deny names it.
	first := map[string]string{}
	for _, e := range all {
		if name := path.Join(e.path, e.more); (e.kind == policy.EffectDeny.String() || e.kind == policy.EffectDenyWrite.String()) && e.detail != "0" && e.detail != policyFiles && (first[e.detail] == "" || name < first[e.detail]) {
			first[e.detail] = name
		}
	}
	var lines []string
	for _, e := range all {
		if name, grouped := first[e.detail]; grouped {
			e.detail = shquote.Word("with " + name)
		}
		lines = append(lines, strings.TrimSuffix(e.String(), " ''"))
	}
	slices.Sort(lines)

	var s shell
	for _, line := range slices.Concat(hostChecks(i.Plan), slices.Compact(lines)) {
		s.line("%s", line)
	}
	s.defaultCommand(command)
	_ = s.launch(i) // Script has reported these problems.
	var out bytes.Buffer
	for line := range strings.Lines(s.String()) {
		if text := strings.TrimSpace(line); text != "" && !strings.HasPrefix(text, "#") && !strings.HasPrefix(text, `printf '\`) {
			out.WriteString(line)
		}
	}
	return out.Bytes(), problems
}
