package lang

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// source is a file that has been read and parsed.
type source struct {
	*diag.File
	// localDir is its directory on this machine, and dir the same on the host, if that is known.
	localDir, dir string
	// path is where it lies on the host. A preset or a pipe has none.
	path   string
	preset bool

	// One of body, cordon and ini is set, unless the file has problems.
	body     *hclsyntax.Body
	cordon   hcl.Expression
	ini      bool
	problems diag.List
}

func (s *source) at(r hcl.Range) diag.Range { return Range(s.File, r) }

// Read returns the bytes of a file, or enough of them for [Decode] to refuse it.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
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
	return io.ReadAll(io.LimitReader(file, min(info.Size(), maxFileBytes+1)))
}

// Decode turns a file as it was saved (with a byte-order mark, as UTF-16, with
// CRLF) into clean text. The file is never nil, and is empty if it is refused.
func Decode(name string, saved []byte) (*diag.File, diag.List) {
	file := &diag.File{Name: name}
	if len(saved) > maxFileBytes {
		return file, diag.List{diag.Errorf(file.Span(0, 0), "the file is larger than the limit of 1 MiB").
			WithHint("a grant covers everything under it, so name directories; or split the file into modules")}
	}
	// Bytes that are not UTF-8 stay as they are, for the parser to refuse: replaced, they would name another file.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return file, diag.List{diag.Errorf(file.Span(0, 0), "the file is not text: %v", err)}
	}
	// An editor shows a lone CR as a line end, where HCL would carry a comment on over the next entry.
	file.Text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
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

// IsCordon reports whether a file of this name is read as Cordon JSON.
func IsCordon(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// IsHCL reports whether a file of this name is read as HCL.
func IsHCL(name string) bool { return !IsCordon(name) && !IsINI(name) }

// open reads and parses the file at an absolute path, once. Messages call it name.
// It is indirect if another file names it, rather than the user.
func (l *Loader) open(name, located string, indirect bool) (*source, error) {
	if src := l.sources[located]; src != nil {
		return src, nil
	}
	saved, err := l.read(located, indirect)
	if err != nil {
		return nil, err
	}
	src := &source{localDir: filepath.Dir(located)}
	piped := isDescriptorDir(src.localDir)
	if piped {
		src.localDir = l.workingDir()
	}
	if src.dir = l.onHost(src.localDir); src.dir != "" && !piped {
		src.path = path.Join(src.dir, filepath.Base(located))
	}
	switch src.File, src.problems = Decode(name, saved); {
	case src.problems != nil:
	case IsINI(name):
		src.ini = true
	case IsCordon(name):
		src.cordon, src.problems = parseJSON(src.File)
	default:
		src.body, src.problems = Parse(src.File)
	}
	if indirect || !piped && isLink(located) {
		l.screen(src, located)
	}
	l.unread = l.unread || src.problems != nil
	l.sources[located], l.files = src, append(l.files, src)
	return src, nil
}

func (l *Loader) read(located string, indirect bool) ([]byte, error) {
	if l.ReadFile != nil {
		return l.ReadFile(located)
	} else if indirect {
		return ReadRegular(located)
	}
	return Read(located)
}

// isDescriptorDir reports whether dir is where /dev/stdin or a shell's <(...) lies.
func isDescriptorDir(dir string) bool {
	inProc, _ := path.Match("/proc/*/fd", dir)
	return inProc || dir == "/dev" || dir == "/dev/fd"
}

// workingDir returns the current directory on this machine.
func (l *Loader) workingDir() string {
	if l.Host.Local {
		return filepath.FromSlash(l.Host.Cwd)
	}
	dir, _ := os.Getwd() // Without one, a relative name fails when it is read.
	return dir
}

// joinAsSpelled returns the absolute path of a file named from dir. Join would cancel a ".." against a link.
func joinAsSpelled(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// locate resolves the links in the directory of an absolute path.
func locate(name string) string {
	parent, base := filepath.Split(name)
	if resolved, err := filepath.EvalSymlinks(parent); err == nil {
		return filepath.Join(resolved, base)
	}
	return filepath.Clean(name)
}

// hostHoldsFiles reports whether the files that are read are also on the host: this machine, or the reference host.
func (l *Loader) hostHoldsFiles() bool {
	return l.Host.Local || paths.Within(l.Host.Root, host.ReferenceRoot)
}

// onHost returns where a directory of this machine lies on the host, or "" if that is not known.
func (l *Loader) onHost(dir string) string {
	if l.Host.Local {
		return filepath.ToSlash(dir)
	}
	if l.firstDir == "" {
		l.firstDir = dir
	}
	relative, err := filepath.Rel(l.firstDir, dir)
	if err != nil || l.Host.Root == "" {
		return ""
	}
	return path.Join(l.Host.Root, filepath.ToSlash(relative))
}
