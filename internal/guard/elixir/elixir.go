// Package elixir is the guard for Elixir. It needs Elixir 1.14 or later on the PATH.
//
// The guard itself is in the .ex files, and is compiled when a worker starts. It
// parses a script with Elixir's own parser, inside the sandbox, and runs only a
// syntax tree that check.ex has rebuilt from the forms it knows. The allowlist
// reaches it as a table of answers from [elixirlist.Allowlist.Decide].
package elixir

import (
	"encoding/json"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
	"github.com/cordonc/cordonc/policy"
)

// Language is the guard for Elixir.
type Language struct{}

// Name implements [guard.Language].
func (Language) Name() policy.Language { return policy.Elixir }

// Complete implements [guard.Language].
func (Language) Complete(p policy.Policy) policy.Policy { return p }

// setup is what worker.ex starts from.
type setup struct {
	// Sources are compiled side by side.
	Sources []string
	Dir     string
	Answers []answer
	// Excepted and Helpers are numbered in one series, as the places of the launch are.
	Excepted []elixirrule.Call
	Helpers  []helper
}

type answer struct {
	elixirrule.Call
	Allowed bool
	// Excepted is true if the call is denied even in a helper.
	Excepted bool
	Reason   string
}

type helper struct{ Name, Text string }

// Launch implements [guard.Language].
func (Language) Launch(r *policy.Resolved) (guard.Launch, error) {
	code := r.Policy.Code.Elixir
	launch := guard.Launch{Command: []string{"elixir", "--erl", emulator, "-e", bootSource}, Env: preloading(r), Arguments: term}
	// The check takes as long to compile as all the rest.
	s := setup{Sources: []string{checkSource, workerSource + rulesSource + runtimeSource}, Dir: r.WorkingDir}
	list := code.Allowlist()
	for _, call := range list.Cases() {
		decision := list.Decide(call)
		_, excepted := list.Excepts(call)
		s.Answers = append(s.Answers, answer{call, decision.Allowed, excepted, explain(decision)})
	}
	for _, excepted := range code.Except {
		s.Excepted, launch.Places = append(s.Excepted, excepted.Call), append(launch.Places, excepted.At)
	}
	for _, path := range code.Helpers {
		name := path.String()
		if path.InHome() {
			name = r.Host.Home + strings.TrimPrefix(name, "~")
		}
		script, err := guard.ReadScript(r, name)
		if err != nil {
			return launch, diag.List{diag.Errorf(path.At, "%v", err)}
		}
		s.Helpers, launch.Places = append(s.Helpers, helper{name, string(script.Text)}), append(launch.Places, path.At)
	}
	text, err := json.Marshal(s)
	if err != nil {
		return launch, err
	}
	encoded, err := term(text)
	launch.Setup = []string{encoded}
	return launch, err
}

func explain(d elixirlist.Decision) string {
	if d.At.File == nil {
		return d.Reason
	}
	return d.Reason + " (" + d.At.String() + ")"
}
