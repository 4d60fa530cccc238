package systemd

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/shquote"
)

// managersVariables are those that systemd gives a service unasked. UnsetEnvironment= takes no patterns, so they are matched here.
var managersVariables = strings.Fields(`
	CACHE_DIRECTORY CONFIGURATION_DIRECTORY CREDENTIALS_DIRECTORY FDSTORE HOME INVOCATION_ID JOURNAL_STREAM LANG LANGUAGE
	LC_ADDRESS LC_COLLATE LC_CTYPE LC_IDENTIFICATION LC_MEASUREMENT LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC LC_PAPER LC_TELEPHONE LC_TIME
	LISTEN_FDNAMES LISTEN_FDS LISTEN_PID LOGNAME LOGS_DIRECTORY LOG_NAMESPACE MEMORY_PRESSURE_WATCH MEMORY_PRESSURE_WRITE NOTIFY_SOCKET
	PATH PIDFILE REMOTE_ADDR REMOTE_PORT RUNTIME_DIRECTORY SHELL STATE_DIRECTORY SYSTEMD_EXEC_PID TERM USER WATCHDOG_PID WATCHDOG_USEC`)

func (c *compiler) environment() {
	s := &c.service
	if c.launch.Wrapped {
		s.paragraph("The policy. Of the unit's other variables, cordonc gives the command those that it passes.")
	} else {
		s.paragraph("The environment, in place of the unit's.")
		s.reset("Environment", "EnvironmentFile", "PassEnvironment", "ExecSearchPath")
	}
	for _, variable := range c.Environment.Set {
		if !shquote.IsIdentifier(variable.Name) || !isUnicode(variable.Value) {
			c.problems.Add(diag.Errorf(variable.At, "systemd would drop the variable %q", variable.Name).
				WithHint("use letters, digits and _ in the name, and UTF-8 in the value"))
		}
		s.set("Environment", escapedWord(variable.Name+"="+variable.Value))
		if variable.Name == "PATH" {
			c.searchPath(variable.Value)
		}
	}
	for _, name := range c.Environment.Pass {
		switch {
		case name.At.File == nil: // systemd sets a service's PATH, user and locale itself.
		case shquote.IsIdentifier(name.Text):
			s.set("PassEnvironment", name.Text)
		case !c.launch.Wrapped:
			c.problems.Add(diag.Warningf(name.At, "systemd passes variables only by plain names, so %q passes none", name.Text).WithHint("name each variable"))
		}
	}
	var unset []string
	for _, pattern := range c.Environment.Unset {
		for _, name := range append(slices.Clip(managersVariables), pattern.Text) {
			if shquote.IsIdentifier(name) && paths.MatchName(pattern.Text, name) {
				unset = append(unset, name)
			}
		}
	}
	slices.Sort(unset)
	for _, name := range slices.Compact(unset) {
		s.set("UnsetEnvironment", name)
	}
}

// searchPath has systemd look for the program where the policy says, since it never reads PATH for that.
func (c *compiler) searchPath(list string) {
	dirs := slices.DeleteFunc(strings.Split(list, ":"), func(dir string) bool {
		return !strings.HasPrefix(dir, "/") || !fitsLine(dir) || strings.Contains(dir, `\`) || slices.Contains(paths.Split(dir), "..")
	})
	if len(dirs) > 0 {
		c.service.set("ExecSearchPath", wholeLine(strings.Join(dirs, ":")))
	}
}
