package kubernetes

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
)

// environment sets the policy's variables, and takes each that it passes from a Secret, if that has it.
func environment(c *container.Container, workload string) (env []envVar, problems diag.List) {
	for _, variable := range c.Environment.Set {
		if strings.ContainsFunc(variable.Name, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
			problems.Add(diag.Errorf(variable.At, "in a Pod, the name of a variable is printable ASCII"))
		} else if !utf8.ValidString(variable.Value) {
			problems.Add(diag.Errorf(variable.At, "YAML cannot contain the variable %s, which is not UTF-8", variable.Name))
		} else {
			env = append(env, envVar{Name: text(variable.Name), Value: unexpanded(variable.Value)})
		}
	}
	for _, name := range c.Passed {
		if !isSecretKey(name.Text) {
			gap := enforce.PassEnv.At(name.At, "%s cannot be taken from a Secret", name.Text).WithHint("name each variable in full")
			gap.Detail = "a Pod refers to each key of the Secret by its name, so the command gets none of these variables"
			problems.Add(gap)
			continue
		}
		env = append(env, envVar{Name: text(name.Text), ValueFrom: envSource{secretKey{Name: text(secretName(workload)), Key: text(name.Text), Optional: true}}})
	}
	return env, problems
}

// unexpanded keeps the kubelet from replacing $(NAME) in an argument or value, and $$ with $.
// It leaves every other "$" single, as the kubelet does, because Podman would not undo the doubling.
func unexpanded(s string) text {
	var escaped strings.Builder
	for i := range len(s) {
		if strings.HasPrefix(s[i:], "$$") || strings.HasPrefix(s[i:], "$(") {
			escaped.WriteByte('$')
		}
		escaped.WriteByte(s[i])
	}
	return text(escaped.String())
}
