package nofollow

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func open(path string, access int) (*os.File, error) {
	file, err := os.OpenFile(path, access|unix.O_NOFOLLOW_ANY|unix.O_NONBLOCK|unix.O_NOCTTY, 0o600)
	return file, errors.Unwrap(err)
}
