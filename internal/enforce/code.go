package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// Languages returns those that have a code block.
func Languages(c policy.Code) []policy.Language {
	return slices.DeleteFunc([]policy.Language{policy.Elixir, policy.JavaScript}, func(l policy.Language) bool { return !c.Block(l).Set })
}

// UnenforcedCode returns a warning for each block, for a command other than eval.
func UnenforcedCode(c policy.Code) (warnings diag.List) {
	for _, language := range Languages(c) {
		warning := diag.Warningf(c.Block(language).At, "only cordonc eval enforces a code block")
		warning.Detail = "here, " + string(language) + " code can do all that the rest of the policy allows"
		warnings.Add(warning.WithHint("to run a script under the guard: cordonc eval POLICY SCRIPT"))
	}
	return warnings
}

// WithScriptRoot returns what eval makes of a policy whose branches have been chosen: the root of
// JavaScript is writable, unless the policy has a grant of that very path. A bot, if one is named,
// gets only the directory of its name there.
func WithScriptRoot(p policy.Policy, bot string) policy.Policy {
	root := p.Code.JavaScript.Root()
	if root.Text == "" || slices.ContainsFunc(p.Grants, func(g policy.Grant) bool { return g.Path.String() == root.String() }) {
		return p
	}
	if bot != "" {
		root.Text, root.Ensure = root.Text+"/"+bot, true
	}
	return policy.Combine(p, policy.Policy{Grants: []policy.Grant{{Kind: policy.ReadWrite, Path: root}}})
}
