package learn

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// portNotes names the servers that nothing in the sandbox used, and nothing outside could.
func (r *Report) portNotes() (notes []string) {
	for _, port := range slices.Sorted(maps.Keys(r.served)) {
		if !r.policy.Network.Shared() && !r.dialled[port] && !hasPort(r.policy.Network.ListenPorts, port) {
			line := remedy.Line{Attribute: "listen_ports", Entry: strconv.Itoa(int(port))}
			notes = append(notes, fmt.Sprintf("only the sandbox could reach its server on port %d; to reach it from outside, add %s, or publish_ports for other machines too", port, line))
		}
	}
	return notes
}

// variableNotes names the caller's variables that were withheld, and that the command line or a script on it mentions.
// No system call shows that a program looked for a variable.
func (r *Report) variableNotes(command []string) (notes []string) {
	const largestScript = 64 << 10
	text := strings.Join(command, " ")
	for _, argument := range command {
		if view := r.policy.Follow(argument); view.Source != "" && view.Access > policy.NoAccess && !view.Asks() {
			if script, err := nofollow.Read(view.Source, largestScript); err == nil && !slices.Contains(script, 0) {
				text += "\n" + string(script)
			}
		}
	}
	given := r.policy.Environment.Values(r.policy.Host.Env)
	names := regexp.MustCompile(`\b[A-Z][A-Z0-9_]+\b`).FindAllString(text, -1)
	for _, name := range lists.Distinct(names) {
		isGiven := slices.ContainsFunc(given, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		isUnset := slices.ContainsFunc(r.policy.Environment.Unset, func(pattern diag.Name) bool { return paths.MatchName(pattern.Text, name) })
		if _, exists := r.policy.Host.Env[name]; exists && !isGiven && !isUnset && !slices.Contains(strings.Fields(setInside), name) {
			line := remedy.Line{Attribute: "pass_env", Entry: strconv.Quote(name), Flags: fmt.Sprintf(`--env %s="$%[1]s"`, name)}
			notes = append(notes, fmt.Sprintf("it mentions your variable %s, which it was not given; to give it, add %s", name, remedy.Lines{line}.OrFlags(r.policy.Form)))
		}
	}
	return notes
}

// setInside are the variables that a shell or cordonc run sets, or whose value outside would be wrong inside.
const setInside = "PWD OLDPWD SHLVL TMPDIR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY"
