package container

import (
	"errors"
	"fmt"
	"regexp"
	"sync"
)

var imageSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.:/@-]*$`) })

// CheckImage refuses a value of --image that is missing, or that an engine could take for something else.
func CheckImage(image string) error {
	if image == "" {
		return errors.New("a container needs an image; name one, as in: --image example.org/team/app:1.2")
	} else if !imageSyntax().MatchString(image) {
		return fmt.Errorf("%q is not the name of an image; write it as in: --image example.org/team/app:1.2", image)
	}
	return nil
}
