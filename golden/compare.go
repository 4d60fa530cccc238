package golden

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Report is what [Compare] finds.
type Report struct {
	// Files is sorted by path. It leaves out the goldens of a policy that could not be built.
	Files []File
	// Problems holds the errors, other than gaps, for which policies were refused.
	Problems diag.List
	// Failures says what could not be read.
	Failures []error
}

// Compare builds the policies that [policyfile.Find] finds in paths, and compares them with their
// goldens. Config names a file of settings; if it is empty, each policy has its nearest one.
func Compare(ctx context.Context, paths []string, config string) Report {
	// A directory of goldens may have outlived its last policy.
	dirs := map[string]*goldenDir{}
	policies, failures := policyfile.FindVisiting(paths, func(dir string) {
		if filepath.Base(dir) == dirName {
			dirs[dir] = &goldenDir{path: dir}
		}
	})
	report := Report{Failures: failures}
	built, errs := make([]map[string]string, len(policies)), make([]error, len(policies))
	var builder cordonc.Builder
	parallel.Each("building goldens", len(policies), func(i int) { built[i], errs[i] = build(ctx, &builder, policies[i], config) })

	for i, policyFile := range policies {
		path := filepath.Join(filepath.Dir(policyFile), dirName)
		if dirs[path] == nil {
			dirs[path] = &goldenDir{path: path}
		}
		if problems, refused := errors.AsType[diag.List](errs[i]); refused {
			report.Problems.Add(problems...)
		} else if errs[i] != nil {
			report.Failures = append(report.Failures, errs[i])
		} else if err := dirs[path].expect(policyFile, built[i]); err != nil {
			report.Failures = append(report.Failures, err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(dirs)) {
		files, err := dirs[path].compare()
		if report.Files = append(report.Files, files...); err != nil {
			report.Failures = append(report.Failures, err)
		}
	}
	report.Problems = report.Problems.Sorted()
	return report
}

// maxGoldenBytes is more than any policy compiles to.
const maxGoldenBytes = 64 << 20

// goldenDir is one directory of goldens, and what it should hold.
type goldenDir struct {
	path string
	// wanted has the text of each golden by its name, and owners each policy that was built by its NAME.
	wanted, owners map[string]string
}

func (d *goldenDir) expect(policyFile string, goldens map[string]string) error {
	if d.wanted == nil {
		d.wanted, d.owners = map[string]string{}, map[string]string{}
	}
	if other, taken := d.owners[nameOf(policyFile)]; taken {
		return fmt.Errorf("%s and %s would have the same goldens; rename one", other, policyFile)
	}
	d.owners[nameOf(policyFile)] = policyFile
	maps.Copy(d.wanted, goldens)
	return nil
}

func (d *goldenDir) compare() (files []File, err error) {
	// A sandboxed command could have made a link, to have a secret shown as a difference, or overwritten.
	if kind, _ := host.Disk().Kind(d.path); kind != host.Dir && kind != host.Missing {
		return nil, fmt.Errorf("%s is a %s, not a directory", escape.Printable(d.path), kind)
	}
	entries, err := os.ReadDir(d.path)
	if err != nil && !paths.IsMissing(err) {
		return nil, err
	}
	names := slices.Collect(maps.Keys(d.wanted))
	for _, entry := range entries {
		if _, wanted := d.wanted[entry.Name()]; !wanted && !entry.IsDir() && d.isOrphan(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	for _, name := range names {
		text, wanted := d.wanted[name]
		file := File{Path: filepath.Join(d.path, name), Status: Changed, Built: text}
		stored, err := host.Disk().ReadFile(file.Path, maxGoldenBytes)
		switch file.Stored = unixLines(string(stored)); {
		case paths.IsMissing(err) && wanted:
			file.Status = Missing
		case err != nil:
			return files, err
		case !wanted:
			file.Status = Orphaned
		case file.Stored == unixLines(text):
			file.Status = Current
		}
		files = append(files, file)
	}
	return files, nil
}

// isOrphan reports whether a file that no built policy calls for is a golden that nothing else owns.
func (d *goldenDir) isOrphan(name string) bool {
	extension := filepath.Ext(name)
	owner, _, _ := strings.Cut(strings.TrimSuffix(name, extension), programMark)
	switch {
	case !slices.Contains(targets.Names[compile.Target](), compile.Target(strings.TrimPrefix(extension, "."))):
		return false
	case d.owners[owner] != "":
		return true
	case len(d.owners) == 0 && !policyfile.IsPolicyName(owner+".hcl"):
		// Other tools keep directories of this name too.
		return false
	}
	return !slices.ContainsFunc(append(policyfile.Formats, ""), func(extension policyfile.Format) bool {
		_, err := os.Lstat(filepath.Join(d.path, "..", owner+string(extension)))
		return !paths.IsMissing(err)
	})
}

// nameOf returns the NAME of a policy's goldens.
func nameOf(policyFile string) string {
	base := filepath.Base(policyFile)
	if extension := filepath.Ext(base); slices.Contains(policyfile.Formats, policyfile.Format(extension)) {
		return strings.TrimSuffix(base, extension)
	}
	return base
}

// unixLines undoes what git does to text in a checkout with CRLF line ends.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
