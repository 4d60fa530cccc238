package seccomp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// Readable returns [Spec] with a line for each call and condition, sorted.
func Readable(table systable.Table) (string, diag.List) {
	form := onceForBaseline(&baselineForms, table, func() readableForm { return readable(table) })
	return form.text, slices.Clone(form.problems)
}

type readableForm struct {
	text     string
	problems diag.List
}

var baselineForms memo.Map[host.Arch, readableForm]

func readable(table systable.Table) readableForm {
	spec, problems := Spec(table)
	var lines []string
	for _, rule := range spec.Syscalls {
		var conditions []string
		for _, arg := range rule.Args {
			if arg.Op == specs.OpMaskedEqual {
				conditions = append(conditions, fmt.Sprintf(" arg%d&%#x==%#x", arg.Index, arg.Value, arg.ValueTwo))
			} else {
				conditions = append(conditions, fmt.Sprintf(" arg%d==%#x", arg.Index, arg.Value))
			}
		}
		for _, name := range rule.Names {
			lines = append(lines, fmt.Sprintf("%s%s: %s\n", name, strings.Join(conditions, ""), readableAction(rule.Action, rule.ErrnoRet)))
		}
	}
	slices.Sort(lines)
	return readableForm{fmt.Sprintf("architectures: %s\ndefault: %s\n%s", spec.Architectures, readableAction(spec.DefaultAction, spec.DefaultErrnoRet), strings.Join(lines, "")), problems}
}

func readableAction(action specs.LinuxSeccompAction, errno *uint) string {
	if errno == nil {
		return string(action)
	}
	return fmt.Sprintf("%s(%d)", action, *errno)
}
