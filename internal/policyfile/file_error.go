package policyfile

import (
	"errors"
	"io/fs"
)

// FileError is a failure that is about one file, or one directory that is searched.
type FileError struct {
	// Name is the file as the user would type it. The text of Err may name it too.
	Name string
	Err  error
}

func (e *FileError) Error() string { return e.Err.Error() }

func (e *FileError) Unwrap() error { return e.Err }

// Cause strips the operation and absolute path from a file system error.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
