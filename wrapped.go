package cordonc

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/policy"
)

// Wrapped returns the source with the policy that [BuildOptions.Wrap] has shipped in the environment, and takes it out of there.
// That policy was linted when it was built, so only ceilings and required rules judge it again: the machine's, and those found from the current directory.
func (s Source) Wrapped() (Source, error) {
	text, set := os.LookupEnv(wrap.Variable)
	switch {
	case len(s.Files) > 0 || s.Config != "":
		return s, errors.New("a wrapped run takes no file, because its policy is in " + wrap.Variable)
	case !set:
		return s, fmt.Errorf("%s is not set; build --wrap writes it into the unit or container", wrap.Variable)
	}
	s.Files, s.wrapped = []string{wrap.Variable}, true
	s.ReadFile = func(string) ([]byte, error) { return []byte(text), nil }
	// A unit of Type=notify names a socket on which its command reports that it is ready.
	if socket := os.Getenv("NOTIFY_SOCKET"); path.IsAbs(socket) {
		at := diag.Label("NOTIFY_SOCKET", socket)
		s.Policies = append(slices.Clip(s.Policies), policy.Policy{
			Grants:  []policy.Grant{{Kind: policy.Socket, Path: policy.Path{Text: socket, Optional: true, At: at}}},
			PassEnv: []diag.Name{{Text: "NOTIFY_SOCKET", At: at}, {Text: "WATCHDOG_USEC", At: at}},
		})
	}
	return s, os.Unsetenv(wrap.Variable)
}

// filesOnDisk returns the files above which settings are looked for.
func (s Source) filesOnDisk() []string {
	if s.wrapped {
		return nil
	}
	return s.Files
}
