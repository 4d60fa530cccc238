package learn

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Given is what the flags of learn say. All of it goes into the policy.
type Given struct {
	Flags   policy.Policy
	Presets []string
	// Variables are those of Presets that a flag sets.
	Variables []lang.PresetVariable
}

// Open returns the policy under which a command is traced. It keeps the baseline, so that
// the command meets the same system files, devices, environment and filter as it will afterwards.
func (g Given) Open() policy.Policy {
	open := policy.New().ReadWrite("/", "/tmp").WithAllowNetwork(g.Flags.AllowNetwork.Or(true))
	open.Env, open.UnsetEnv = g.Flags.Env, g.Flags.UnsetEnv
	return open
}

// presetsNamed returns the presets of those names. Only some have a row in [presets].
func presetsNamed(names []string) []preset {
	return lists.Map(lists.Distinct(slices.Clone(names)), func(name string) preset {
		if i := slices.IndexFunc(presets[:], func(p preset) bool { return p.name == name }); i >= 0 {
			return presets[i]
		}
		return preset{name: name}
	})
}

// arguments returns the attributes of a preset's use block.
func (d *draft) arguments(p preset) (attributes []string) {
	for _, variable := range d.Given.Variables {
		if variable.File == "preset:"+p.name {
			attributes = append(attributes, variable.Name+" = "+variable.Value())
		}
	}
	namesProject := slices.ContainsFunc(d.Given.Variables, func(v lang.PresetVariable) bool { return v.Name == "git_project" })
	if p.isGit() && d.policy.WorkingDir != path.Dir(d.file) && !namesProject {
		attributes = append(attributes, "git_project = "+d.spell(d.policy.WorkingDir))
	}
	return attributes
}

// givenGrants returns the host's paths that flags grant with a kind.
func (d *draft) givenGrants(kind policy.GrantKind) (names []string) {
	for _, grant := range d.Given.Flags.Grants {
		name := grant.Path.Text
		if grant.Path.InHome() {
			name = d.home + name[1:]
		} else if grant.Path.IsRelative() {
			name = d.policy.Host.Cwd + "/" + name
		}
		if grant.Kind == kind {
			names = append(names, path.Clean(name))
		}
	}
	return names
}

// environment returns the lines for --env and --unset-env. A value that is the caller's own, or looks like a secret, stays out of the file.
func (d *draft) environment() (out []byte) {
	var set, passed []string
	variables := slices.Clone(d.Given.Flags.Env)
	slices.Reverse(variables) // The last of a name wins.
	variables = lists.DistinctBy(variables, func(v policy.EnvVar) string { return v.Name })
	for _, v := range slices.Backward(variables) {
		switch own, exists := d.policy.Host.Env[v.Name]; {
		case exists && own == v.Value:
			passed = append(passed, policyfile.Quote(v.Name))
		case credential.InValue(v.Value) || credential.InFile(v.Name+"="+v.Value):
			passed = append(passed, policyfile.Quote(v.Name))
			out = fmt.Appendf(out, "\n# REVIEW: the value of %s looks like a secret, so set it where you run cordonc.", escape.Printable(v.Name))
		default:
			set = append(set, policyfile.Quote(v.Name)+" = "+policyfile.Quote(v.Value))
		}
	}
	out = appendList(out, "pass_env", passed)
	if set != nil {
		out = fmt.Appendf(out, "\nenv = {\n%s\n}\n", strings.Join(set, "\n"))
	}
	return appendList(out, "unset_env", quotedNames(d.Given.Flags.UnsetEnv))
}

func quotedNames(names []diag.Name) []string {
	return lists.Map(names, func(name diag.Name) string { return policyfile.Quote(name.Text) })
}
