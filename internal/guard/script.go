package guard

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/guard/wire"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// Script is source code, and where it came from.
type Script struct {
	*diag.File
	// Path is absolute, in a directory without links. It is empty if the script has no file.
	Path string
}

// ReadScript reads a file in any encoding that a policy can have, unless a sandbox could have pointed its name at a hidden one.
func ReadScript(r *policy.Resolved, name string) (Script, error) {
	var data []byte
	located, err := r.LocateScript(name)
	if err == nil {
		data, err = nofollow.Read(located, policyfile.MaxBytes+1)
	}
	if err != nil {
		return Script{}, fmt.Errorf("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	script, err := NewScript(name, data)
	if err != nil {
		return script, err
	}
	script.Path, err = ScriptPath(name)
	return script, err
}

// ScriptPath returns the Path that a script of this name has.
func ScriptPath(name string) (string, error) {
	dir, base := filepath.Split(name)
	if !filepath.IsAbs(dir) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		dir = cwd + string(filepath.Separator) + dir // Join would cancel a ".." against a link.
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	return filepath.Join(dir, base), nil
}

// ReadScript reads a file under the guard's policy.
func (g *Guard) ReadScript(name string) (Script, error) { return ReadScript(g.resolved, name) }

// NewScript returns a script that has no file.
func NewScript(name string, data []byte) (Script, error) {
	file, problems := policyfile.Decode(name, data)
	return Script{File: file}, problems.Err()
}

// wireName is what the worker calls the script.
func (s Script) wireName() string { return cmp.Or(s.Path, s.Name) }

// Cause is why a request gave no value.
type Cause string

// The causes.
const (
	// Refused means that the guard did not allow the script, or could not parse it.
	Refused Cause = "refused"
	// Raised means that the script threw an error.
	Raised Cause = "raised"
	// Exited means that the script asked to end with a status.
	Exited Cause = "exited"
	// Limited means that a limit ended the worker.
	Limited Cause = "limit"
	// Crashed means that the worker ended for another reason.
	Crashed Cause = "crashed"
)

// Failure says why a request gave no value.
type Failure struct {
	Cause Cause
	// Status is what eval exits with.
	Status int
	diag.Diagnostic
}

// failureIn reads a Refused or Raised frame.
func failureIn(frame wire.Frame, script Script) *Failure {
	const maxText = 4096
	text := func(i int) string { return frame.Fields[i][:min(len(frame.Fields[i]), maxText)] }
	line, _ := strconv.Atoi(text(1))
	column, _ := strconv.Atoi(text(2))
	f := &Failure{Cause: Raised, Status: 1, Diagnostic: diag.Diagnostic{Level: diag.Error, Hint: text(4)}}
	if frame.Kind == wire.Refused {
		f.Cause = Refused
	}
	message, detail, _ := strings.Cut(strings.TrimSpace(text(3)), "\n")
	f.Message, f.Detail = message, strings.Join(strings.Fields(detail), " ")
	if file := text(0); script.File != nil && file == script.wireName() {
		f.At = script.place(line, column)
	} else if file != "" {
		at := diag.Pos{Line: max(line, 0), Column: max(column, 0)}
		f.At = diag.Range{File: &diag.File{Name: file}, Start: at, End: at}
	}
	return f
}

// place returns the word at a position, or without a column the whole line.
func (s Script) place(line, column int) diag.Range {
	offset := 0
	for text := range bytes.Lines(s.Text) {
		if line--; line != 0 {
			offset += len(text)
			continue
		}
		if runes := bytes.Runes(text); column > 0 && column <= len(runes) {
			word := string(runes[column-1:])
			rest := strings.TrimLeftFunc(word, func(r rune) bool {
				return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.:!?@", r)
			})
			start := offset + len(text) - len(word)
			return s.Span(start, start+max(len(word)-len(rest), 1))
		}
		start := offset + len(text) - len(bytes.TrimLeft(text, " \t"))
		return s.Span(start, start+len(bytes.TrimSpace(text)))
	}
	return diag.Range{File: s.File}
}
