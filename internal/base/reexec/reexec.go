// Package reexec lets this program start its own binary again as a helper process.
//
// The helper's package calls [Role.Main] from its init, so a program that embeds cordonc has nothing
// to call, and a helper does not wait for the parser and the linter to be initialised.
package reexec

import (
	"os"
	"strings"
)

// Role is the marker that makes a process a helper: a variable's name, or the only argument.
type Role string

// The roles. Those that run under a user's policy are arguments, because the policy decides their environment.
const (
	InnerStage       Role = "CORDONC_INNER_STAGE"
	Janitor          Role = "CORDONC_JANITOR"
	ReadOnlyMount    Role = "CORDONC_READ_ONLY"
	DoctorProbe      Role = "CORDONC_DOCTOR_PROBE"
	FileProbe        Role = "--cordonc-probe"
	JavaScriptWorker Role = "--javascript-worker"
)

// Env returns the entry of the environment that selects a role that is a variable.
func (r Role) Env() string { return string(r) + "=1" }

// Main runs main and exits with its status if this process has the role. Otherwise it returns.
func (r Role) Main(main func() (status int)) {
	selected := os.Getenv(string(r)) != ""
	if strings.HasPrefix(string(r), "--") {
		selected = len(os.Args) == 2 && os.Args[1] == string(r)
	}
	if selected {
		os.Exit(main())
	}
}
