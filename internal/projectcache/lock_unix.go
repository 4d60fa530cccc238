//go:build linux || darwin

package projectcache

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock opens a record, which it makes if need be. A shared lock is waited for, and an exclusive one gives ErrInUse.
func lock(name string, exclusive bool) (*os.File, error) {
	how := unix.LOCK_SH
	if exclusive {
		how = unix.LOCK_EX | unix.LOCK_NB
	}
	for {
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
		if err != nil {
			return nil, err
		}
		var stat unix.Stat_t
		if err = unix.Flock(int(file.Fd()), how); err == nil {
			err = unix.Fstat(int(file.Fd()), &stat)
		}
		// A record without a name was removed with its cache while this waited.
		if err == nil && stat.Nlink > 0 {
			return file, nil
		}
		_ = file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrInUse
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return nil, &os.PathError{Op: "lock", Path: name, Err: err}
		}
	}
}
