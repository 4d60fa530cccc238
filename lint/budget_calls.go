package lint

import (
	"fmt"
	"math"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// budgeted is a key in the context of an evaluation that has a budget.
type budgeted struct{}

// These functions take the memory for their whole result at once, before any watch on the heap could stop them.
func init() {
	weighFirst("replace", func(args []*ast.Term) float64 {
		return float64(strings.Count(textOf(args[0]), textOf(args[1]))) * float64(len(textOf(args[2])))
	})
	weighFirst("concat", func(args []*ast.Term) (bytes float64) {
		if items, is := args[1].Value.(interface{ Foreach(func(*ast.Term)) }); is {
			items.Foreach(func(item *ast.Term) { bytes += float64(len(textOf(args[0])) + len(textOf(item))) })
		}
		return bytes
	})
	weighFirst("bits.lsh", func(args []*ast.Term) float64 {
		number, _ := args[1].Value.(ast.Number)
		bits, _ := number.Float64()
		return math.Abs(bits)
	})
}

// weighFirst makes a function fail if the size of its result would be half the budget, as it may be copied.
func weighFirst(name string, size func(args []*ast.Term) float64) {
	call := topdown.GetBuiltin(name)
	topdown.RegisterBuiltinFunc(name, func(c topdown.BuiltinContext, args []*ast.Term, next func(*ast.Term) error) error {
		// Other users of OPA in the process are spared, except where it passes no context, as to bits.lsh.
		if (c.Context == nil || c.Context.Value(budgeted{}) != nil) && size(args) > memoryBudget/2 {
			message := fmt.Sprintf("%s would use more than its budget of %d MiB", name, memoryBudget>>20)
			return &topdown.Error{Code: topdown.BuiltinErr, Message: message, Location: c.Location}
		}
		return call(c, args, next)
	})
}

func textOf(term *ast.Term) string {
	text, _ := term.Value.(ast.String)
	return string(text)
}
