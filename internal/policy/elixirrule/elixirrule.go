// Package elixirrule has the entries of a policy's block for Elixir, as they are written.
package elixirrule

import (
	"strconv"

	"github.com/cordonc/cordonc/diag"
)

// SetMember puts functions in a named set.
type SetMember struct {
	Set       string
	Functions Functions
}

// AnyArity is the arity of an entry that gives none.
const AnyArity = -1

// Call names a function of Elixir or OTP. With
// no Name, or with [AnyArity], it stands for those that no entry names more closely.
type Call struct {
	// Module is as Elixir spells it: "Enum", ":math".
	Module, Name string
	Arity        int
}

// Functions is an entry that covers a module, the functions of one name, or one function.
type Functions struct {
	Call
	At diag.Range
}

func (c Call) String() string {
	if c.Name == "" {
		return c.Module
	}
	return c.Module + "." + c.Local()
}

// Local returns the name, and the arity if there is one.
func (c Call) Local() string {
	if c.Arity == AnyArity {
		return c.Name
	}
	return c.Name + "/" + strconv.Itoa(c.Arity)
}

// Taint is how far a function can reach.
type Taint int64

const (
	// Pure functions compute. The most they learn of the world is the time and random numbers.
	Pure Taint = iota + 1
	// IO functions use the console, files or the environment, or wait.
	IO
	// System functions can run other code, make atoms, or reach other processes.
	// Any of them may lead around the guard. So may a function that nobody has rated.
	System
)

func (t Taint) String() string { return [...]string{"", "pure", "io", "system"}[t] }
