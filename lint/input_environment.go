package lint

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
	"github.com/cordonc/cordonc/policy"
)

type variable struct {
	name
	Value   string `json:"value"`
	Secret  bool   `json:"secret,omitzero"`
	UnsetBy *name  `json:"unset_by,omitzero"`
}

type passed struct {
	name
	Wildcard bool  `json:"wildcard,omitzero"`
	UnsetBy  *name `json:"unset_by,omitzero"`
	SetBy    *name `json:"set_by,omitzero"`
}

func (g *inputBuilder) addEnvironment(facts *input) {
	// Patterns are filed under the text before their first "*", so that a name meets few of them.
	byPrefix := map[string][]diag.Name{}
	for _, pattern := range slices.Concat(g.Policy.UnsetEnv, g.Policy.CredentialVariables()) {
		prefix, _, _ := strings.Cut(pattern.Text, "*")
		byPrefix[prefix] = append(byPrefix[prefix], pattern)
	}
	unsetBy := func(variable string) *name {
		for end := len(variable); end >= 0 && len(byPrefix) > 0; end-- {
			for _, pattern := range byPrefix[variable[:end]] {
				if paths.MatchName(pattern.Text, variable) {
					return new(g.name(pattern))
				}
			}
		}
		return nil
	}

	set := map[string]*name{}
	facts.Env = lists.Map(g.Policy.Env, func(v policy.EnvVar) variable {
		set[v.Name] = &name{v.Name, g.places.of(v.At)}
		// A sandbox could have planted a rule, which could spell a secret so that no mask finds it in the message.
		if v.At.File != nil {
			v.Value = v.At.File.Mask.Apply(v.Value)
		}
		return variable{name: *set[v.Name], Value: v.Value, Secret: credential.InVariable(v.Name, v.Value), UnsetBy: unsetBy(v.Name)}
	})
	facts.PassEnv = lists.Map(g.Policy.PassEnv, func(n diag.Name) passed {
		return passed{name: g.name(n), Wildcard: strings.Contains(n.Text, "*"), UnsetBy: unsetBy(n.Text), SetBy: set[n.Text]}
	})
}
