//go:build linux || darwin

package run

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// setEnv sets a variable, unless the policy unsets it.
func setEnv(s *session, name, value string) {
	if !unsetsEnv(s.Policy, name) {
		s.spec.Env = append(slices.DeleteFunc(s.spec.Env, named(name)), name+"="+value)
	}
}

// setDefaultEnv sets a variable, unless the policy sets, passes or unsets it.
func setDefaultEnv(s *session, name, value string) {
	if !slices.ContainsFunc(s.spec.Env, named(name)) {
		setEnv(s, name, value)
	}
}

// javaOptions is the variable from which every JVM takes options.
const javaOptions = "JAVA_TOOL_OPTIONS"

func addJavaOptions(s *session, options string) {
	setEnv(s, javaOptions, strings.TrimSpace(envValue(s.spec.Env, javaOptions)+" "+options))
}

func setsEnv(r *policy.Resolved, name string) bool {
	return slices.ContainsFunc(r.Environment.Set, func(own policy.EnvVar) bool { return own.Name == name })
}

func unsetsEnv(r *policy.Resolved, name string) bool {
	return slices.ContainsFunc(r.Environment.Unset, func(pattern diag.Name) bool { return paths.MatchName(pattern.Text, name) })
}

// envValue returns "" for a variable that is unset.
func envValue(env []string, name string) string {
	if i := slices.IndexFunc(env, named(name)); i >= 0 {
		return env[i][len(name+"="):]
	}
	return ""
}
