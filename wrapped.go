package cordonc

import (
	"errors"
	"fmt"
	"os"

	"github.com/cordonc/cordonc/internal/wrap"
)

// Wrapped returns the source with the policy that [BuildOptions.Wrap] has shipped in the environment, and takes it out of there.
// That policy was linted when it was built, under its project's settings, so only the machine's ceilings and required rules judge it again.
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
	return s, os.Unsetenv(wrap.Variable)
}
