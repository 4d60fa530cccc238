package lang

import (
	"os"
	"path"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// source is a file that has been read and parsed.
type source struct {
	*diag.File
	// localDir is its directory on this machine, and dir the same on the host, if that is known.
	localDir, dir string
	// path is where it lies on the host. A preset or a pipe has none.
	path   string
	preset bool
	// shared is set for a file of another repository, whose directory is that of its lock.
	shared *sharedFile

	// One of body, cordon and ini is set, unless the file has problems.
	body     *hclsyntax.Body
	cordon   hcl.Expression
	ini      bool
	problems diag.List
}

func (s *source) at(r hcl.Range) diag.Range { return policyfile.Range(s.File, r) }

// open reads and parses the file at an absolute path, once. Messages call it name.
// It is indirect if another file names it, rather than the user.
func (l *Loader) open(name, located string, indirect bool) (*source, error) {
	if src := l.sources[located]; src != nil {
		return src, nil
	}
	saved, inEditor := l.unsaved(located)
	if !inEditor {
		var err error
		if saved, err = l.read(located, indirect); err != nil {
			return nil, err
		}
	}
	src := &source{localDir: filepath.Dir(located)}
	piped := isDescriptorDir(src.localDir)
	if piped {
		src.localDir = l.workingDir()
	}
	if src.dir = l.onHost(src.localDir); src.dir != "" && !piped {
		src.path = path.Join(src.dir, filepath.Base(located))
	}
	src.parse(name, policyfile.FormatOf(name), saved)
	if indirect && !inEditor || !piped && paths.IsLink(located) {
		l.withholdIfForeign(src, located)
	}
	l.keep(located, src)
	return src, nil
}

func (s *source) parse(name string, format policyfile.Format, saved []byte) {
	switch s.File, s.problems = policyfile.Decode(name, saved); {
	case s.problems != nil:
	case format == policyfile.INI:
		s.ini = true
	case format == policyfile.Cordon:
		s.cordon, s.problems = policyfile.ParseJSON(s.File)
	default:
		s.body, s.problems = policyfile.Parse(s.File)
	}
}

func (l *Loader) keep(key string, src *source) {
	l.unread = l.unread || src.problems != nil
	l.sources[key], l.files = src, append(l.files, src)
}

func (l *Loader) read(located string, indirect bool) ([]byte, error) {
	if l.ReadFile != nil {
		return l.ReadFile(located)
	} else if indirect {
		return policyfile.ReadRegular(located)
	}
	return policyfile.Read(located)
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

// filePath is the absolute path of a file of this machine, as it was spelled and with the links in its directory resolved.
type filePath struct{ spelled, located string }

func (p filePath) hasLinks() bool { return filepath.Clean(p.spelled) != p.located }

// locate finds a file that is named from dir.
func (l *Loader) locate(dir, name string) filePath {
	if !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name // Join would cancel a ".." against a link.
	}
	evalSymlinks := l.EvalSymlinks
	if evalSymlinks == nil {
		evalSymlinks = filepath.EvalSymlinks
	}
	parent, base := filepath.Split(name)
	if resolved, err := evalSymlinks(parent); err == nil {
		return filePath{name, filepath.Join(resolved, base)}
	}
	return filePath{name, filepath.Clean(name)}
}

// filesAreOnHost reports whether the files that are read are also on the host: this machine, or the reference host.
func (l *Loader) filesAreOnHost() bool {
	return l.Host.Local || paths.Within(l.Host.Root, l.Host.Project())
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
