package golden

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// maxGoldenBytes is more than any policy compiles to.
const maxGoldenBytes = 64 << 20

// goldenDir is one directory of goldens, and what it should hold.
type goldenDir struct {
	path string
	// owners has each policy that was built, by its NAME.
	owners map[string]built
	// wanted and stored have the text of each golden, by its file name.
	wanted, stored map[string]string
}

func (d *goldenDir) expect(policy built) error {
	if d.wanted == nil {
		d.wanted, d.owners = map[string]string{}, map[string]built{}
	}
	if other, taken := d.owners[policy.name]; taken {
		return fmt.Errorf("%s and %s would have the same goldens; rename one", other.policyFile, policy.policyFile)
	}
	d.owners[policy.name] = policy
	maps.Copy(d.wanted, policy.files)
	return nil
}

// ownerOf returns the NAME in the file name of a golden.
func ownerOf(file string) string {
	name := strings.TrimSuffix(file, filepath.Ext(file))
	if !strings.HasPrefix(name, sharedMark) {
		name, _, _ = strings.Cut(name, sharedMark)
	}
	return name
}

// read fills stored with the files that are goldens. Other tools keep directories of this name too.
func (d *goldenDir) read() error {
	// A sandboxed command could have made a link, to have a secret shown as a difference, or overwritten.
	if kind, _ := host.Disk().Kind(d.path); kind != host.Dir && kind != host.Missing {
		return fmt.Errorf("%s is a %s, not a directory", escape.Printable(d.path), kind)
	}
	entries, err := os.ReadDir(d.path)
	if err != nil && !paths.IsMissing(err) {
		return err
	}
	d.stored = map[string]string{}
	for _, entry := range entries {
		name, extension := entry.Name(), filepath.Ext(entry.Name())
		_, wanted := d.wanted[name]
		isTarget := slices.Contains(targets.Names[string](), strings.TrimPrefix(extension, "."))
		if !wanted && (entry.IsDir() || !isTarget && extension != policyExtension) {
			continue
		}
		// Without a first line that says so, only its name makes a file a golden.
		byName := wanted || isTarget && !strings.HasPrefix(name, sharedMark) && (len(d.owners) > 0 || policyfile.IsPolicyName(ownerOf(name)+".hcl"))
		path := filepath.Join(d.path, name)
		content, err := host.Disk().ReadFile(path, maxGoldenBytes)
		if err != nil && byName {
			return err
		}
		// An editor may have added a byte-order mark, or dropped the last line end.
		content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		text := strings.TrimRight(unixLines(string(content)), "\n") + "\n"
		first, _, _ := strings.Cut(text, "\n")
		version, marked := strings.CutPrefix(first, formatPrefix)
		if marked && version != format {
			return fmt.Errorf("%s has format %.20q, and this cordonc writes format %s; upgrade cordonc", escape.Printable(path), version, format)
		}
		if marked || byName {
			d.stored[name] = text
		}
	}
	return nil
}

// others returns the NAME of each policy that has goldens here and was not built, and of the goldens that it shares.
func (d *goldenDir) others() map[string]bool {
	names := map[string]bool{}
	for file, text := range d.stored {
		owner := ownerOf(file)
		if _, isBuilt := d.owners[owner]; isBuilt || strings.HasPrefix(owner, sharedMark) || !d.hasPolicy(owner) {
			continue
		}
		names[owner] = true
		if filepath.Ext(file) == policyExtension {
			for _, shared := range append(presets(parseFacts(text)), baselineName) {
				names[shared] = true
			}
		}
	}
	return names
}

func (d *goldenDir) hasPolicy(name string) bool {
	return slices.ContainsFunc(append(policyfile.Formats, ""), func(extension policyfile.Format) bool {
		_, err := os.Lstat(filepath.Join(d.path, "..", name+string(extension)))
		return !paths.IsMissing(err)
	})
}

// outdated returns the NAME of each built policy whose goldens have format 1, and of the goldens that it will share.
func (d *goldenDir) outdated() map[string]bool {
	names := map[string]bool{}
	for file, text := range d.stored {
		_, hasFacts := d.stored[ownerOf(file)+policyExtension]
		if policy, isBuilt := d.owners[ownerOf(file)]; isBuilt && !hasFacts && !strings.HasPrefix(text, header) {
			for name := range policy.files {
				names[ownerOf(name)] = true
			}
		}
	}
	return names
}

func (d *goldenDir) compare(b *builder) (report Report) {
	if err := d.read(); err != nil {
		return Report{Failures: []error{err}}
	}
	others, outdated := d.others(), d.outdated()
	wider, unexplained := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(d.owners)) {
		policy := d.owners[name]
		if outdated[name] || !slices.ContainsFunc(slices.Collect(maps.Keys(policy.files)), d.differs) {
			continue
		}
		j := b.judge(policy, d.stored)
		for _, file := range slices.Sorted(maps.Keys(policy.files)) {
			wider[file] = wider[file] || j.changes.Wider()
			// A preset that is new to the directory has nothing stored.
			if _, exists := d.stored[file]; j.unexplained[file] && (exists || !d.differs(ownerOf(file)+policyExtension)) {
				unexplained[file] = true
			}
		}
		for _, change := range j.changes {
			report.Changes = append(report.Changes, Change{change, []string{policy.policyFile}})
		}
	}

	names := slices.AppendSeq(slices.Collect(maps.Keys(d.wanted)), maps.Keys(d.stored))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		text, wanted := d.wanted[name]
		stored, exists := d.stored[name]
		file := File{Path: filepath.Join(d.path, name), Status: Changed, Stored: stored, Built: text}
		switch {
		case !wanted && others[ownerOf(name)]:
			continue
		case wanted && !d.differs(name):
			file.Status = Current
		case outdated[ownerOf(name)]:
			file.Status = Outdated
		case !wanted:
			file.Status = Orphaned
		case !exists:
			file.Status = Missing
		}
		if file.Status == Changed || file.Status == Missing {
			if file.Wider = wider[name] || unexplained[name] || others[ownerOf(name)]; unexplained[name] {
				report.Changes = append(report.Changes, Change{undecided("is not what the stored policy compiles to, so cordonc or the file has changed"), []string{file.Path}})
			} else if others[ownerOf(name)] {
				report.Changes = append(report.Changes, Change{undecided("is shared with policies that were not compared"), []string{file.Path}})
			}
		}
		report.Files = append(report.Files, file)
	}
	return report
}

func (d *goldenDir) differs(file string) bool { return d.stored[file] != unixLines(d.wanted[file]) }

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
