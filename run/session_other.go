//go:build !linux && !darwin

package run

import (
	"errors"
	"runtime"
	"syscall"
)

type (
	session         struct{}
	seatbeltBackend struct{ backend }
)

func start(*Cmd) (*session, error) {
	return nil, setupError("", "there is no sandbox to run commands in on %s", runtime.GOOS)
}

func (*session) wait() error { return errors.ErrUnsupported }

func (*session) signal(syscall.Signal) error { return errors.ErrUnsupported }

func (*session) usedBackend() Backend { return "" }
