package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/internal/guard/wire"
)

// maxEntries keeps empty files and directories, which the quota does not see, from filling a disk.
const maxEntries = 10000

// files is the directory that fs shows. Neither ".." nor a link leads out of it.
type files struct {
	dir   string
	quota int64
	root  *os.Root
	// counted is true if used and entries have been worked out for this request.
	counted       bool
	used, entries int64
}

// outcome is what fs.js gets from an operation.
type outcome struct {
	Error *service.Error `json:"error,omitempty"`
	Text  string         `json:"text"`
	Names []string       `json:"names"`
	Size  int64          `json:"size"`
	IsDir bool           `json:"isDir"`
	// Modified is in milliseconds since 1970.
	Modified int64 `json:"modified"`
}

// refused is an error that the guard makes, with the code that a script sees.
type refused struct{ code, why string }

func (r refused) Error() string { return r.why }

var (
	errEscapes  = refused{"EACCES", "the path leaves the script's root"}
	errCode     = refused{"EACCES", "fs cannot change a file that decides what require runs"}
	errTooLarge = refused{"EFBIG", "the text takes more than the limit of 64 MiB as JSON"}
)

// framed returns a message as JSON, and whether that fits in a frame.
func framed[T service.FileRequest | outcome](message T) (text string, fits bool) {
	const headers = 64
	data, _ := json.Marshal(message) // Strings and numbers always encode.
	return string(data), len(data) <= wire.MaxFrame-headers
}

// answer serves a [service.FileRequest].
func (f *files) answer(question string) string {
	var request service.FileRequest
	var out outcome
	err := json.Unmarshal([]byte(question), &request)
	if err == nil {
		err = f.perform(request.Operation, request.Name, request.Data, &out)
	}
	text, fits := framed(out)
	if err != nil || !fits {
		text, _ = framed(failed(request, cmp.Or(err, error(errTooLarge))))
	}
	return text
}

func failed(request service.FileRequest, err error) outcome {
	code, why := "EIO", cmp.Or(errors.Unwrap(err), err).Error()
	if own, ok := errors.AsType[refused](err); ok {
		code = own.code
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		code, why = codeOf(errno), errno.Error()
	} else if strings.Contains(why, "escapes") {
		code, why = errEscapes.code, errEscapes.why // os.Root does not export its error.
	}
	return outcome{Error: &service.Error{Code: code, Message: fmt.Sprintf("%s: %s, %s '%s'", code, why, request.Operation, request.Name)}}
}

func codeOf(errno syscall.Errno) string {
	return cmp.Or(map[syscall.Errno]string{
		syscall.ENOENT: "ENOENT", syscall.EEXIST: "EEXIST", syscall.EISDIR: "EISDIR", syscall.ENOTDIR: "ENOTDIR", syscall.ENOTEMPTY: "ENOTEMPTY",
		syscall.EACCES: "EACCES", syscall.EPERM: "EPERM", syscall.EROFS: "EROFS", syscall.EINVAL: "EINVAL", syscall.ENOSPC: "ENOSPC",
		syscall.EFBIG: "EFBIG", syscall.EBUSY: "EBUSY", syscall.ENAMETOOLONG: "ENAMETOOLONG",
	}[errno], "EIO")
}

// inRoot reads a path as if the root were "/".
func inRoot(name string) string { return path.Clean("./" + name) }

func (f *files) perform(operation, name, data string, out *outcome) (err error) {
	if f.root == nil {
		_ = os.MkdirAll(f.dir, 0o777) // A bot's directory, in a root that the policy grants itself.
		if f.root, err = os.OpenRoot(f.dir); err != nil {
			return err
		}
	}
	name = inRoot(name)
	switch operation {
	case "read":
		if info, err := f.root.Stat(name); err == nil && info.Size() > wire.MaxFrame {
			return errTooLarge
		}
		text, err := f.root.ReadFile(name)
		out.Text = string(text)
		return err
	case "stat":
		info, err := f.root.Stat(name)
		if err == nil {
			out.Size, out.IsDir, out.Modified = info.Size(), info.IsDir(), info.ModTime().UnixMilli()
		}
		return err
	case "readdir":
		dir, err := f.root.Open(name)
		if err == nil {
			defer dir.Close()
			out.Names, err = dir.Readdirnames(0)
		}
		return err
	}
	// Otherwise a script could write code and require it, or change what runs next time.
	if decidesCode(name) || operation == "rename" && decidesCode(inRoot(data)) {
		return errCode
	}
	if err := f.count(); err != nil {
		return err
	}
	if err = f.change(operation, name, data); err != nil && !errors.As(err, new(refused)) {
		f.counted = false
	}
	return err
}

func decidesCode(name string) bool { return syntax.IsCode(name) || remote.IsVendored(name) }

func (f *files) change(operation, name, data string) error {
	var size, isNew int64 = 0, 1
	info, err := f.root.Stat(name)
	if err == nil {
		if isNew = 0; !info.IsDir() {
			size = info.Size()
		}
	}
	switch operation {
	case "write":
		if err := f.reserve(int64(len(data))-size, isNew); err != nil {
			return err
		}
		return f.root.WriteFile(name, []byte(data), 0o666)
	case "append":
		if err := f.reserve(int64(len(data)), isNew); err != nil {
			return err
		}
		file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(data)
		return cmp.Or(err, file.Close())
	case "mkdir":
		if err := f.reserve(0, isNew); err != nil {
			return err
		}
		return f.root.Mkdir(name, 0o777)
	case "unlink", "rmdir":
		if err == nil && info.IsDir() && operation == "unlink" {
			return syscall.EISDIR
		} else if err == nil && !info.IsDir() && operation == "rmdir" {
			return syscall.ENOTDIR
		}
		f.counted = false // The name may have been a link, which frees nothing.
		return f.root.Remove(name)
	case "rename":
		f.counted = false
		return f.root.Rename(name, inRoot(data))
	}
	return syscall.EINVAL
}

func (f *files) reserve(bytes, entries int64) error {
	switch {
	case bytes > 0 && f.used+bytes > f.quota:
		return refused{"EDQUOT", "over the quota of " + humanize.IBytes(uint64(f.quota))}
	case entries > 0 && f.entries+entries > maxEntries:
		return refused{"EDQUOT", fmt.Sprintf("over the limit of %d files", maxEntries)}
	}
	f.used, f.entries = f.used+bytes, f.entries+entries
	return nil
}

// count adds up what the root contains. What the sandbox hides does not count.
func (f *files) count() error {
	if f.counted {
		return nil
	}
	f.used, f.entries = 0, 0
	err := fs.WalkDir(f.root.FS(), ".", func(_ string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			f.used += info.Size()
		}
		f.entries++
		return nil
	})
	f.counted = err == nil
	return err
}
