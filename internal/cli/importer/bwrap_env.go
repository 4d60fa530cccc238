package importer

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
	"github.com/cordonc/cordonc/policy"
)

func (b *bwrapLine) clearEnv() {
	b.envCleared, b.policy.Env, b.policy.PassEnv, b.policy.UnsetEnv = true, nil, nil, nil
}

// forget takes back what earlier options said about a variable.
func (d *draft) forget(name string) {
	same := func(other diag.Name) bool { return other.Text == name }
	d.policy.Env = slices.DeleteFunc(d.policy.Env, func(v policy.EnvVar) bool { return v.Name == name })
	d.policy.PassEnv, d.policy.UnsetEnv = slices.DeleteFunc(d.policy.PassEnv, same), slices.DeleteFunc(d.policy.UnsetEnv, same)
}

func (b *bwrapLine) unsetEnv(name diag.Name) {
	b.forget(name.Text)
	b.policy.UnsetEnv = append(b.policy.UnsetEnv, name)
}

func (b *bwrapLine) setEnv(name diag.Name, value string) {
	b.forget(name.Text)
	switch value = b.symbols.emptyIfUnset(value); {
	case b.symbols.occurIn(name.Text) || strings.Contains(name.Text, "*"):
		b.loses(name.At, "this variable is left out, and may keep the caller's value: its name is not plain text")
	case value == b.symbols.envOr(name.Text, ""):
		b.policy.PassEnv = append(b.policy.PassEnv, name)
	case b.looksSecret(name.Text, value):
		b.withhold(name)
	default:
		b.policy.Env = append(b.policy.Env, policy.EnvVar{Name: name.Text, Value: value, At: name.At})
	}
}

// looksSecret also sees the default in "${TOKEN:-default}", by the variable's name.
func (b *bwrapLine) looksSecret(name, value string) bool {
	isPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, b.symbols.home())
	value = b.symbols.asHCL(value)
	return credential.InValue(value) || !isPath && credential.InFile(name+"="+value)
}

// withhold passes a variable on from the caller, in place of a value that must not be copied.
func (d *draft) withhold(name diag.Name) {
	d.forget(name.Text)
	d.policy.PassEnv = append(d.policy.PassEnv, name)
	d.differs(name.At, "the value of %s looks like a secret and is not copied; the command gets the caller's %[1]s instead", name.Text)
}

// withholdFlagged withholds the values that lint takes for secrets, and reports whether there were any.
func (d *draft) withholdFlagged(text []byte, findings diag.List) (found bool) {
	for _, finding := range findings {
		if finding.Code != "secret-in-env" || finding.At.End.Byte > len(text) {
			continue
		}
		name := strings.Trim(string(text[finding.At.Start.Byte:finding.At.End.Byte]), `"`)
		if i := slices.IndexFunc(d.policy.Env, func(v policy.EnvVar) bool { return v.Name == name }); i >= 0 {
			d.withhold(diag.Name{Text: name, At: d.policy.Env[i].At})
			found = true
		}
	}
	return found
}

func (b *bwrapLine) addEnvironment() {
	if !b.envCleared {
		b.policy.PassEnv = []diag.Name{{Text: "*"}}
		return
	}
	// Every policy passes these, unless it removes them.
	for _, name := range []string{"PATH", "TERM", "LANG", "LC_ALL", "LANGUAGE", "TZ"} {
		if !slices.ContainsFunc(b.policy.Env, func(v policy.EnvVar) bool { return v.Name == name }) &&
			!slices.ContainsFunc(b.policy.PassEnv, func(v diag.Name) bool { return v.Text == name }) {
			b.unsetEnv(diag.Name{Text: name})
		}
	}
}
