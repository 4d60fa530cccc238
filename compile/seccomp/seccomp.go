// Package seccomp turns a table of syscall cases into a seccomp filter: classic
// BPF for the kernel, a listing of it for people, and JSON for container runtimes.
// Equal tables give equal bytes.
//
// The BPF kills calls of any other ABI. It finds the call by its number alone before
// it reads an argument, so the kernel can cache every call that is always allowed.
//
// The JSON is compiled again by the runtime's libseccomp, which skips names that
// it does not know. Where that would let a denied call through, it is a gap.
package seccomp

import (
	"encoding/binary"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// maxInstructions is the kernel's BPF_MAXINSNS.
const maxInstructions = 4096

// BPF returns the filter as the kernel and bwrap's --seccomp take it: an array of
// struct sock_filter. It returns nil if the table filters nothing.
func BPF(table systable.Table) ([]byte, diag.List) {
	if !table.Filters() {
		return nil, nil
	}
	program, problems := assemble(table)
	var raw []byte
	for _, in := range program {
		raw = binary.LittleEndian.AppendUint16(raw, uint16(in.code))
		raw = binary.LittleEndian.AppendUint32(append(raw, in.skipTrue, in.skipFalse), in.k)
	}
	return raw, problems
}

var baselinePrograms memo.Map[host.Arch, []instruction]

// onceForBaseline spares a batch of policies the same work on the table that most of them have.
func onceForBaseline[T any](kept *memo.Map[host.Arch, T], table systable.Table, work func() T) T {
	if !table.IsBaseline() {
		return work()
	}
	result, _ := kept.Get(table.Arch, func() (T, error) { return work(), nil })
	return result
}

// assemble returns a program that must not be changed.
func assemble(table systable.Table) ([]instruction, diag.List) {
	program := onceForBaseline(&baselinePrograms, table, func() []instruction { return layOut(newGraph().filter(table)) })
	if len(program) > maxInstructions {
		return nil, diag.List{diag.Errorf(busiestRule(table), "the syscall filter needs %d instructions, and the kernel takes at most %d", len(program), maxInstructions).
			WithHint("use min, max or mask in place of long lists of values")}
	}
	return program, nil
}

// busiestRule returns the place of the first rule for the call with the most conditions.
func busiestRule(table systable.Table) (at diag.Range) {
	conditions, most := map[string]int{}, 0
	for _, rule := range table.Written.Rules {
		conditions[rule.Name] += len(rule.Args)
	}
	for _, rule := range table.Written.Rules {
		if conditions[rule.Name] > most {
			at, most = rule.At, conditions[rule.Name]
		}
	}
	return at
}
