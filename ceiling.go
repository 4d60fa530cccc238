package cordonc

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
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

// ceiling loads a ceiling for the policy's host. Valid or not, it may have read a secret from the caller's environment.
func (l *Loaded) ceiling(name diag.Name) (ceiling *Loaded, readsSecret bool, err error) {
	h := l.Host
	if !h.Local && h.Root != "" && len(l.source.Files) > 0 {
		relative, _ := filepath.Rel(paths.RealAbs(filepath.Dir(l.source.Files[0])), paths.RealAbs(filepath.Dir(name.Text)))
		h.Root = path.Join(h.Root, filepath.ToSlash(relative))
	}
	loader := lang.NewLoader(lang.Options{Host: h, Indirect: true})
	ceiling, err = load(Source{Files: []string{name.Text}}, loader)
	return ceiling, loader.Mask() != nil, err
}

func (l *Loaded) excessOver(name diag.Name, launches []policy.Condition) (excess diag.List, err error) {
	var changes Changes
	ceiling, readsSecret, err := l.ceiling(name)
	if err == nil {
		changes, err = compare(ceiling, l, launches)
	}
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
		if change.Direction != policy.Wider {
			continue
		}
		if readsSecret {
			finding := diag.Errorf(cmp.Or(change.After, whole), "over the ceiling").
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
		finding := diag.Errorf(cmp.Or(change.After, whole), "over the ceiling: the command %s", change.qualified(change.Capability)).
			WithHint("narrow the policy, or have %s raised", name.Text)
		if finding.Code = "ceiling"; change.Before.File != nil {
			finding = finding.WithRelated(change.Before, "the ceiling says otherwise here")
		}
		excess.Add(finding)
	}
	return excess, nil
}
