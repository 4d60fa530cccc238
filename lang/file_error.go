package lang

// FileError is a failure that is about one file, or one directory that is searched.
type FileError struct {
	// Name is the file as the user would type it. The text of Err may name it too.
	Name string
	Err  error
}

func (e *FileError) Error() string { return e.Err.Error() }

func (e *FileError) Unwrap() error { return e.Err }
