package cordonc

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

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

// ceiling loads a ceiling for the policy's host.
func (l *Loaded) ceiling(name diag.Name) (*Loaded, error) {
	h := l.Host
	if !h.Local && h.Root != "" && len(l.source.Files) > 0 {
		relative, _ := filepath.Rel(realPath(filepath.Dir(l.source.Files[0])), realPath(filepath.Dir(name.Text)))
		h.Root = path.Join(h.Root, filepath.ToSlash(relative))
	}
	return load(Source{Files: []string{name.Text}}, lang.NewLoader(lang.Options{Host: h, Indirect: true}))
}

func (l *Loaded) excessOver(name diag.Name, launches []policy.Condition) (excess diag.List, err error) {
	var changes Changes
	ceiling, err := l.ceiling(name)
	if err == nil {
		changes, err = compare(ceiling, l, launches)
	}
	if problems, refused := errors.AsType[diag.List](err); refused {
		return nil, l.withholdDenied(&lint.SetupError{Problems: problems})
	} else if err != nil {
		return nil, &lint.SetupError{Problems: diag.List{diag.Errorf(name.At, "%v", err)}}
	}

	var whole diag.Range
	if files := l.loader.Files(); len(files) > 0 {
		whole = files[0].Span(0, 0)
	}
	for _, change := range changes {
		if change.Direction != policy.Wider {
			continue
		}
		if len(launches) == 1 {
			change.Programs = nil
		}
		finding := diag.Errorf(cmp.Or(change.After, whole), "over the ceiling: the command %s", strings.Replace(change.String(), "now ", "", 1)).
			WithHint("narrow the policy, or have %s raised", name.Text)
		if finding.Code = "ceiling"; change.Before.File != nil {
			finding = finding.WithRelated(change.Before, "the ceiling says otherwise here")
		}
		excess.Add(finding)
	}
	return excess, nil
}
