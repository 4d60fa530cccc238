package cordonc

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// bounds holds a policy's settings and ceilings, each read once for both protecting and checking.
type bounds struct {
	reader   *config.Reader
	settings func() (config.Config, error)
	// roots are what path.root stands for in a ceiling.
	roots    []string
	ceilings memo.Map[string, *ceiling]
}

func newBounds(source Source, loader *lang.Loader) *bounds {
	b := &bounds{reader: &config.Reader{Finder: &source.common.finder}, roots: loader.RootsInUse()}
	b.settings = sync.OnceValues(func() (config.Config, error) { return source.settings(b.reader) })
	if len(b.roots) == 0 && len(source.Files) == 0 {
		b.roots = []string{loader.Host.Cwd}
	}
	return b
}

// ceiling is the outcome of loading one. Valid or not, it may have read a secret from the caller's environment.
type ceiling struct {
	loaded      *Loaded
	err         error
	readsSecret bool
	// inUse guards its loader.
	inUse sync.Mutex
}

// compare returns what the policy allows beyond the ceiling.
func (c *ceiling) compare(judged *Loaded, launches []policy.Condition) (Changes, error) {
	if c.err != nil {
		return nil, c.err
	}
	c.inUse.Lock()
	defer c.inUse.Unlock()
	return compareBy(policy.Widenings, c.loaded, judged, launches)
}

func (l *Loaded) protectSettings() {
	// Read first, so that messages name the files as the user would. Lint reports any error.
	_, _ = l.bounds.settings()
	protected := l.bounds.reader.Protection(l.loader, l.source.filesOnDisk(), l.source.Config, func(name diag.Name) []policy.Path {
		if ceiling := l.ceiling(name); ceiling.err == nil {
			return ceiling.loaded.Policy.Sources
		}
		return nil
	})
	l.Policy.Sources = slices.Concat(l.Policy.Sources, protected.Sources)
	l.Policy.Reserved = slices.Concat(l.Policy.Reserved, protected.Reserved)
}

// overCeiling returns an error for each thing that the policy allows and a ceiling does not, in
// the given launches or else in all. It is no lint rule, so no setting or comment can silence it.
func (l *Loaded) overCeiling(names []diag.Name, launches []policy.Condition) (excess diag.List, err error) {
	for _, name := range names {
		more, err := l.excessOver(name, launches)
		if err != nil {
			return nil, err
		}
		excess.Add(more...)
	}
	return excess, nil
}

// ceiling returns a ceiling as it loads for the policy: on its host, and with its path.root.
func (l *Loaded) ceiling(name diag.Name) *ceiling {
	c, _ := l.bounds.ceilings.Get(lint.CeilingID(name), func() (*ceiling, error) {
		h := l.Host
		if !h.Local && h.Root != "" {
			h.Root = l.dirOnHost(lint.CeilingFile(name))
		}
		loader := lang.NewLoader(lang.Options{Host: h, Indirect: true, NamedAt: name.At, Roots: l.bounds.roots})
		loaded, err := load(Source{Files: []string{name.Text}, common: l.source.common}, loader)
		return &ceiling{loaded: loaded, err: err, readsSecret: loader.Mask() != nil}, nil
	})
	return c
}

// dirOnHost returns where the directory of one of this machine's files lies on another host.
func (l *Loaded) dirOnHost(file string) string {
	first := "."
	if len(l.source.Files) > 0 {
		first = filepath.Dir(l.source.Files[0])
	}
	relative, _ := filepath.Rel(paths.RealAbs(first), paths.RealAbs(filepath.Dir(file)))
	return path.Join(l.Host.Root, filepath.ToSlash(relative))
}

// judgedBy returns the policy as a ceiling must see it. The reference host has only the
// project, so a ceiling from outside it judges the policy where it really lies, as under lint.
func (l *Loaded) judgedBy(name diag.Name) (*Loaded, error) {
	if l.Host.Local || !paths.Within(l.Host.Root, host.ReferenceRoot) || paths.Within(l.dirOnHost(lint.CeilingFile(name)), host.ReferenceRoot) {
		return l, nil
	}
	b, err := newBatch()
	if err != nil {
		return nil, err
	}
	return b.load(l.source, false)
}

// borrowedExcess returns the grants of each file that a ceiling allows only with the path.root
// of another file or of a flag. Otherwise naming any file of a parent directory would raise it.
func (l *Loaded) borrowedExcess(name diag.Name, launches []policy.Condition) (excess Changes, err error) {
	for _, file := range l.source.Files {
		source := l.source
		source.Files, source.Policies, source.Presets, source.Flags = []string{file}, nil, nil, policy.Policy{}
		if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
			continue // A pipe cannot be read again.
		}
		options := l.loader.Options
		if options.AllowUnknownVars = true; !l.Host.Local && l.Host.Root != "" {
			options.Host.Root = l.dirOnHost(file)
		}
		alone, err := load(source, lang.NewLoader(options))
		if err != nil {
			continue // It is valid only when merged, and has been judged so.
		}
		own, err := alone.ceiling(name).compare(alone, launches)
		if err != nil {
			return nil, err
		}
		// What exceeds both may be mended by the other files, and is judged with them.
		shared, err := l.ceiling(name).compare(alone, launches)
		if err != nil {
			return nil, err
		}
		excess = append(excess, slices.DeleteFunc(own, func(c Change) bool {
			return c.Field != policy.FilesField || slices.ContainsFunc(shared, func(other Change) bool { return other.Message == c.Message })
		})...)
	}
	return excess, nil
}

func (l *Loaded) excessOver(name diag.Name, launches []policy.Condition) (excess diag.List, err error) {
	judged, err := l.judgedBy(name)
	if err != nil {
		return nil, err
	}
	ceiling := judged.ceiling(name)
	changes, err := ceiling.compare(judged, launches)
	if err == nil && len(judged.bounds.roots) > 1 {
		var more Changes
		more, err = judged.borrowedExcess(name, launches)
		changes = append(changes, more...)
	}
	readsSecret := ceiling.readsSecret
	// A sandbox could have planted the ceiling, and no mask finds a secret that was taken apart.
	const whyWithheld = "the ceiling reads a variable of the caller's, which may be a secret, so nothing that it computes is shown"
	if err != nil && readsSecret {
		problem := diag.Errorf(name.At, "the ceiling is not valid").WithHint("if you wrote %s, name it to cordonc lint", name.Text)
		problem.Detail = whyWithheld
		return nil, &lint.SetupError{Problems: diag.List{problem}}
	} else if problems, refused := errors.AsType[diag.List](err); refused {
		return nil, l.withholdDenied(&lint.SetupError{Problems: problems})
	} else if err != nil {
		return nil, &lint.SetupError{Problems: diag.List{diag.Errorf(name.At, "%v", err)}}
	}

	var whole diag.Range
	if files := l.loader.Files(); len(files) > 0 {
		whole = files[0].Span(0, 0)
	}
	for _, change := range changes {
		if readsSecret {
			finding := diag.Errorf(cmp.Or(change.After.OutsidePresets(), whole), "over the ceiling").
				WithHint("narrow the policy; if you wrote %s, cordonc diff shows what the policy adds to it", name.Text)
			finding.Code, finding.Detail = "ceiling", whyWithheld
			if !slices.ContainsFunc(excess, func(d diag.Diagnostic) bool { return d.At == finding.At }) {
				excess.Add(finding)
			}
			continue
		}
		if len(launches) == 1 {
			change.Programs = nil
		}
		finding := diag.Errorf(cmp.Or(change.After.OutsidePresets(), whole), "over the ceiling: the command %s", change.qualified(change.Capability)).
			WithHint("narrow the policy, or have %s raised", name.Text)
		if finding.Code = "ceiling"; change.After.InPreset() {
			finding = finding.WithRelated(change.After, "it comes from here")
		}
		if change.Before.File != nil {
			finding = finding.WithRelated(cmp.Or(change.Before.OutsidePresets(), change.Before), "the ceiling says otherwise here")
		}
		excess.Add(finding)
	}
	return excess, nil
}
