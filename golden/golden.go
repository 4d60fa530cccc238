// Package golden keeps each target's output beside its policy, so that a change
// of policy, module or compiler shows up in review as a change of text.
//
// The goldens of DIR/NAME.hcl are DIR/golden/NAME.TARGET, with NAME@PROGRAM.TARGET
// for each program block. They are built on the reference host, so their bytes do not
// depend on the machine, the user or the checkout. A target that has a gap which the
// policy does not accept gets the report of that gap in place of its output.
package golden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/atomicfile"
)

// DirName is the name of the directory, beside a policy, that holds its goldens.
const DirName = "golden"

// Status says how a stored golden compares with what its policy now compiles to.
type Status uint8

// The statuses.
const (
	Current Status = iota
	Changed
	Missing
	// Orphaned is a golden that no policy or target calls for.
	Orphaned
)

func (s Status) String() string { return [...]string{"current", "changed", "missing", "orphaned"}[s] }

// File is one golden.
type File struct {
	Path   string
	Status Status
	// Stored is what is on disk, with LF line ends. Built is what the policy compiles to.
	Stored, Built string
}

// Diff returns the unified diff from the stored golden to the built one.
func (f File) Diff() string {
	name := diag.Printable(filepath.ToSlash(f.Path))
	from, to := name, name
	switch f.Status {
	case Missing:
		from = "/dev/null"
	case Orphaned:
		to = "/dev/null"
	}
	return udiff.Unified(from, to, f.Stored, f.Built)
}

// Update makes the file on disk current.
func (f File) Update() error {
	switch f.Status {
	case Current:
		return nil
	case Orphaned:
		return os.Remove(f.Path)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, []byte(f.Built), 0o666)
}

// Compare builds a policy for the targets, and returns all of its goldens, orphans included.
// If the policy is refused for anything but a gap, the error is a [diag.List].
func Compare(ctx context.Context, policyFile string, targets []compile.Target) ([]File, error) {
	built, err := build(ctx, policyFile, targets)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(filepath.Dir(policyFile), DirName)
	stored, err := storedIn(dir, func(owner string) bool { return owner == nameOf(policyFile) })
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(stored), func(f File) bool { _, wanted := built[filepath.Base(f.Path)]; return wanted })
	for name, text := range built {
		file := File{Path: filepath.Join(dir, name), Status: Missing, Built: text}
		if i := slices.IndexFunc(stored, func(f File) bool { return f.Path == file.Path }); i >= 0 {
			file.Status, file.Stored = Changed, stored[i].Stored
			if file.Stored == unixLines([]byte(text)) {
				file.Status = Current
			}
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// Orphans returns the files in a directory of goldens whose policy is gone.
func Orphans(dir string) ([]File, error) {
	entries, err := os.ReadDir(filepath.Join(dir, ".."))
	if err != nil {
		return nil, err
	}
	owners := map[string]bool{}
	for _, entry := range entries {
		if name := nameOf(entry.Name()); name != entry.Name() {
			owners[name] = true
		}
	}
	return storedIn(dir, func(owner string) bool { return !owners[owner] })
}

// nameOf returns the NAME of a policy's goldens.
func nameOf(policyFile string) string {
	base := filepath.Base(policyFile)
	if extension := filepath.Ext(base); slices.Contains([]string{".hcl", ".json", ".ini"}, extension) {
		return strings.TrimSuffix(base, extension)
	}
	return base
}

// storedIn reads, as orphans, the goldens in a directory that belong to the chosen policies.
func storedIn(dir string, chosen func(owner string) bool) (files []File, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		owner := strings.TrimSuffix(entry.Name(), extension)
		if entry.IsDir() || !slices.Contains(compile.Targets(), compile.Target(strings.TrimPrefix(extension, "."))) {
			continue
		}
		if at := strings.LastIndex(owner, programMark); at >= 0 {
			owner = owner[:at]
		}
		if !chosen(owner) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: path, Status: Orphaned, Stored: unixLines(text)})
	}
	return files, err
}

// unixLines undoes what git does to text in a checkout with CRLF line ends.
func unixLines(text []byte) string { return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) }

// programMark separates a policy's name from a program's in the name of a golden.
const programMark = "@"

// build returns the text of each golden, by its file name.
func build(ctx context.Context, policyFile string, targets []compile.Target) (map[string]string, error) {
	if strings.Contains(nameOf(policyFile), programMark) {
		return nil, fmt.Errorf("%s cannot have goldens: in their names, %q stands before a program", policyFile, programMark)
	}
	source := cordonc.Source{Files: []string{policyFile}}
	built := map[string]string{}
	for _, target := range targets {
		options := cordonc.BuildOptions{Target: target, AnyProgram: true, Host: cordonc.HostOptions{Portable: true}}
		launches := []string{""}
		for i := 0; i < len(launches); i++ {
			name := nameOf(policyFile)
			if program := launches[i]; program != "" {
				options.Command, name = []string{program}, name+programMark+url.QueryEscape(program)
			}
			output, err := cordonc.Build(ctx, source, options)
			if problems, refused := errors.AsType[diag.List](err); refused {
				output.Bytes, err = gapReport(problems)
			}
			if err != nil {
				return nil, err
			}
			if i == 0 {
				launches = append(launches, output.Programs...)
			}
			built[name+"."+string(target)] = string(output.Bytes)
		}
	}
	return built, nil
}

// gapReport returns the text that stands in for an output with gaps, or else the errors that are not gaps.
func gapReport(problems diag.List) ([]byte, error) {
	if err := slices.DeleteFunc(slices.Clone(problems), compile.IsGap).Err(); err != nil {
		return nil, err
	}
	var report bytes.Buffer
	for _, gap := range problems {
		if compile.IsGap(gap) {
			fmt.Fprintf(&report, "gap %s\n  %s: %s\n", gap.Code, gap.At.Brief(), diag.Printable(gap.Message))
			for _, related := range gap.Related {
				fmt.Fprintf(&report, "  %s: %s\n", related.At.Brief(), diag.Printable(related.Message))
			}
		}
	}
	return report.Bytes(), nil
}
