// Package policyfile finds policy files, tells their formats apart, and reads them as people save them.
package policyfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordonc/cordonc/diag"
)

// Read returns the bytes of a file, or enough of them for [Decode] to refuse it.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// ReadRegular is [Read] for a file that the user did not name. It refuses all that could keep a reader waiting.
func ReadRegular(path string) ([]byte, error) {
	notRegular := &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	// Opening a device can have effects.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, notRegular
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or[error](err, notRegular)
	}
	// The files of /proc say that they are empty, and some never end.
	return io.ReadAll(io.LimitReader(file, min(info.Size(), MaxBytes+1)))
}

// Decode turns a file as it was saved (with a byte-order mark, as UTF-16, with
// CRLF) into clean text. The file is never nil, and is empty if it is refused.
func Decode(name string, saved []byte) (*diag.File, diag.List) {
	file := &diag.File{Name: name}
	if len(saved) > MaxBytes {
		return file, diag.List{diag.Errorf(file.Span(0, 0), "the file is larger than the limit of 1 MiB").
			WithHint("a grant covers everything under it, so name directories; or split the file into modules")}
	}
	// Bytes that are not UTF-8 stay as they are, for the parser to refuse: replaced, they would name another file.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return file, diag.List{diag.Errorf(file.Span(0, 0), "the file is not text: %v", err)}
	}
	// An editor shows a lone CR as a line end, where HCL would carry a comment on over the next entry.
	if file.Text = text; bytes.IndexByte(text, '\r') >= 0 {
		file.Text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return file, nil
}

// WithLineEndsOf returns clean text with CRLF if the saved file had it, so that
// version control sees only the lines that changed.
func WithLineEndsOf(saved, text []byte) []byte {
	if first, _, _ := bytes.Cut(saved, []byte("\n")); bytes.HasSuffix(bytes.TrimRight(first, "\x00"), []byte("\r")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}

// ReadDecoded reads a rule or a configuration as a policy is read: in any encoding, and within the same limit.
func ReadDecoded(name string, read func(string) ([]byte, error)) (*diag.File, error) {
	saved, err := read(name)
	if err != nil {
		return nil, err
	}
	file, problems := Decode(name, saved)
	return file, problems.Err()
}
