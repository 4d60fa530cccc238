package oci

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
)

// Readable returns the spec with a line for each setting and each mount. It leaves out
// linux.seccomp, which is the output of the seccomp target.
func Readable(plan *enforce.Plan, command []string) ([]byte, diag.List) {
	spec, problems := Compile(plan, command)
	spec.Linux.Seccomp = nil
	var out bytes.Buffer
	for _, m := range spec.Mounts {
		fmt.Fprintf(&out, "mount %q: %s %q %s\n", m.Destination, m.Type, m.Source, strings.Join(m.Options, ","))
	}
	spec.Mounts = nil
	text, err := json.Marshal(spec)
	if err != nil {
		problems.Add(diag.Errorf(diag.Range{}, "%v", err))
	}
	writeSettings(&out, "", text)
	return out.Bytes(), append(problems, plan.UncreatedDirs()...)
}

// writeSettings writes each value of a JSON object after the keys that lead to it. An element of a list is one line.
func writeSettings(out *bytes.Buffer, key string, value json.RawMessage) {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil && len(object) > 0 {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			writeSettings(out, strings.TrimPrefix(key+"."+name, "."), object[name])
		}
		return
	}
	var elements []json.RawMessage
	if json.Unmarshal(value, &elements) != nil {
		elements = []json.RawMessage{value}
	}
	for _, element := range elements {
		fmt.Fprintf(out, "%s: %s\n", key, element)
	}
}
