package seccomp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Asm returns the program that [BPF] does, in the syntax of the kernel's bpf_asm,
// with the names of calls and actions in comments.
func Asm(table systable.Table) (string, diag.List) {
	if !table.Filters() {
		return "; the policy filters no system call\n", nil
	}
	program, problems := assemble(table)
	if len(problems) > 0 {
		return "", problems
	}
	names := map[uint32]string{}
	for _, call := range table.Calls {
		names[call.Number] = call.Name
	}
	var out strings.Builder
	fmt.Fprintf(&out, "; seccomp filter for %s, %d instructions\n", table.Arch, len(program))
	for at, in := range program {
		line := fmt.Sprintf("%-7s%-30s", fmt.Sprintf("L%d:", at), in.text(at))
		if comment := in.comment(names); comment != "" {
			line += " ; " + comment
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String(), nil
}

func (in instruction) text(at int) string {
	operand := fmt.Sprintf("#%#x", in.k)
	if in.onNumber && in.k < x32Bit {
		operand = fmt.Sprintf("#%d", in.k)
	}
	test := fmt.Sprintf("%s, L%d, L%d", operand, at+1+int(in.skipTrue), at+1+int(in.skipFalse))
	switch in.code {
	case opLoad:
		return fmt.Sprintf("ld [%d]", in.k)
	case opAnd:
		return "and " + operand
	case opJump:
		return fmt.Sprintf("ja L%d", at+1+int(in.k))
	case opEqual:
		return "jeq " + test
	case opAtLeast:
		return "jge " + test
	case opAnyBit:
		return "jset " + test
	default:
		return "ret " + operand
	}
}

func (in instruction) comment(names map[uint32]string) string {
	switch {
	case in.onNumber && in.k == x32Bit:
		return "x32"
	case in.onNumber:
		return names[in.k]
	case in.code == opReturn:
		action := slices.Index(returnValues[:], in.k&^0xffff)
		return systable.Effect{Action: sysrule.Action(action), Errno: uint16(in.k)}.String()
	case in.code != opLoad:
		return ""
	case in.k == numberOffset:
		return "call number"
	case in.k == archOffset:
		return "architecture"
	case in.k%8 == 0:
		return fmt.Sprintf("argument %d", (in.k-argsOffset)/8)
	default:
		return fmt.Sprintf("argument %d, high half", (in.k-argsOffset)/8)
	}
}
