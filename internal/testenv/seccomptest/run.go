// Package seccomptest judges seccomp filters from outside: it interprets them,
// and has libseccomp compile profiles for comparison.
package seccomptest

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// AuditArch returns the value by which the kernel tells a filter the caller's ABI.
func AuditArch(arch host.Arch) uint32 {
	return map[host.Arch]uint32{host.AMD64: 0xc000003e, host.ARM64: 0xc00000b7}[arch]
}

// Program is a decoded filter. An empty one allows everything.
type Program []bpf.Instruction

// Decode reads an array of struct sock_filter, and fails the test if it is malformed.
func Decode(t testing.TB, raw []byte) Program {
	t.Helper()
	if len(raw) == 0 {
		return nil
	}
	instructions := make([]bpf.RawInstruction, len(raw)/8)
	if _, err := binary.Decode(raw, binary.LittleEndian, instructions); err != nil {
		t.Fatal(err)
	}
	program, _ := bpf.Disassemble(instructions)
	if _, err := bpf.NewVM(program); err != nil {
		t.Fatal(err)
	}
	return program
}

// Result is what a filter did with one call.
type Result struct {
	systable.Effect
	// Steps is how many instructions ran.
	Steps int
	// ReadArgs is true if the kernel could not have cached the result.
	ReadArgs bool
}

// Run interprets the filter. Unlike the machine in x/net/bpf, it counts what it executes.
func (p Program) Run(arch, number uint32, args systable.Args) (result Result) {
	data := []uint32{number, arch, 0, 0}
	for _, arg := range args {
		data = append(data, uint32(arg), uint32(arg>>32))
	}
	result.Action = sysrule.Allow
	var a uint32
	for at := 0; at < len(p); at++ {
		result.Steps++
		switch in := p[at].(type) {
		case bpf.LoadAbsolute:
			a, result.ReadArgs = data[in.Off/4], result.ReadArgs || in.Off >= 8
		case bpf.ALUOpConstant:
			a = map[bpf.ALUOp]uint32{bpf.ALUOpAnd: a & in.Val}[in.Op]
		case bpf.Jump:
			at += int(in.Skip)
		case bpf.JumpIf:
			holds := [...]bool{
				bpf.JumpEqual: a == in.Val, bpf.JumpNotEqual: a != in.Val,
				bpf.JumpGreaterThan: a > in.Val, bpf.JumpLessOrEqual: a <= in.Val,
				bpf.JumpGreaterOrEqual: a >= in.Val, bpf.JumpLessThan: a < in.Val,
				bpf.JumpBitsSet: a&in.Val != 0, bpf.JumpBitsNotSet: a&in.Val == 0,
			}
			if holds[in.Cond] {
				at += int(in.SkipTrue)
			} else {
				at += int(in.SkipFalse)
			}
		case bpf.RetConstant:
			result.Effect = systable.Effect{Action: actions[in.Val>>16], Errno: uint16(in.Val)}
			return result
		default:
			return Result{}
		}
	}
	return result
}

var actions = map[uint32]sysrule.Action{
	0x7fff: sysrule.Allow, 0x7ffc: sysrule.Log, 0x7fc0: sysrule.Notify,
	0x0005: sysrule.Deny, 0x8000: sysrule.Kill, 0x0000: sysrule.Kill,
}

// Cost returns the mean and the most instructions executed for the numbers 0 to 450, with zero arguments.
func (p Program) Cost(arch host.Arch) (mean float64, worst int) {
	const numbers = 451
	for number := range uint32(numbers) {
		steps := p.Run(AuditArch(arch), number, systable.Args{}).Steps
		mean, worst = mean+float64(steps)/numbers, max(worst, steps)
	}
	return mean, worst
}
