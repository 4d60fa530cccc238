package vendoring

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// owner is a file of the user's, with the lock beside it.
type owner struct {
	name string
	lock *lockfile.Lock
}

func (w *walk) localPolicy(name string) error {
	if !w.isNew(visit{name: filepath.Join(paths.RealAbs(filepath.Dir(name)), filepath.Base(name))}) {
		return nil
	}
	saved, err := policyfile.ReadRegular(name)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", escape.Printable(name), policyfile.Cause(err))
	}
	lock, err := w.lockBeside(name)
	if err != nil {
		return err
	}
	return w.scan(owner{name, lock}, nil, saved)
}

// scan follows the references of the owner's text, or of a file that it leads to.
func (w *walk) scan(own owner, shared *remote.File, saved []byte) error {
	name, format := own.name, policyfile.FormatOf(own.name)
	if shared != nil {
		name, format = shared.Address(), policyfile.FormatOf(shared.Path)
	}
	if w.size += len(saved); len(w.seen) > lockfile.MaxFiles || w.size > lockfile.MaxBytes {
		return fmt.Errorf("the policy uses more than the limit of %d files or %d MiB", lockfile.MaxFiles, lockfile.MaxBytes>>20)
	} else if format != policyfile.HCL {
		return nil
	}
	var body *hclsyntax.Body
	file, problems := policyfile.Decode(name, saved)
	if problems == nil {
		body, problems = policyfile.Parse(file)
	}
	// Without the text, since a sandbox could have made a local file lead to one that it cannot read.
	unquoted := &diag.File{Name: name}
	if body == nil && shared == nil {
		return diag.List{diag.Errorf(diag.Range{File: unquoted}, "this is not valid HCL").WithHint("cordonc lint says why")}
	} else if body == nil {
		return problems
	}
	for _, ref := range referencesIn(body) {
		if err := w.reference(own, shared, ref, name); errors.As(err, new(diag.List)) {
			return err
		} else if err != nil {
			problem := diag.Errorf(policyfile.Range(unquoted, ref.at), "%v", err)
			if url, refused := errors.AsType[lockfile.NotAllowedError](err); refused {
				problem.Hint = url.Hint()
			} else if w.Check {
				problem = problem.WithHint("run: cordonc vendor %s", own.name)
			}
			return diag.List{problem}
		}
	}
	return nil
}

func (w *walk) reference(own owner, from *remote.File, ref reference, by string) error {
	if isLocalModule := ref.kind == toModule && from == nil && !remote.IsAddress(ref.name); isLocalModule && w.only == nil {
		return w.localPolicy(localPath(own.name, ref.name))
	} else if isLocalModule || ref.kind != toModule && !remote.IsInRepository(ref.name, from) {
		return nil
	}
	wanted, err := remote.Named(ref.name, from)
	if err == nil && ref.kind != toRules {
		err = lockfile.CheckModuleName(wanted)
	}
	if err != nil || !w.isNew(visit{own.lock, fmt.Sprint(ref.kind, wanted.Address())}) {
		return err
	}
	request := lockfile.Request{File: wanted, By: by}
	saved, err := obtain(own.lock, ref.kind, request, w.access())
	if err == nil && w.asked && w.Verify(wanted.Repository) {
		_, err = obtain(own.lock, ref.kind, request, lockfile.Access{Fetcher: w.fetcher, Verify: true})
	}
	if err != nil {
		return err
	}
	if w.report(wanted.Address(), own.lock.Commit(wanted)); ref.kind != toModule {
		return nil
	}
	return w.scan(own, &wanted, saved)
}

// obtain returns the content of a file, and nothing for a directory of rules.
func obtain(lock *lockfile.Lock, kind referenceKind, request lockfile.Request, access lockfile.Access) ([]byte, error) {
	if kind == toRules {
		return nil, lock.ObtainRules(request, access)
	}
	_, saved, err := lock.Obtain(request, []string{request.Path}, access)
	return saved, err
}

// localPath returns the file that one of the user's names, with the links in its directories followed as the loader does.
func localPath(by, name string) string {
	dir := filepath.Dir(by)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		dir, _ = os.UserHomeDir()
		name = rest
	}
	if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name
	}
	parent, base := filepath.Split(name)
	located, _ := filepath.EvalSymlinks(parent)
	return filepath.Join(cmp.Or(located, parent), base)
}
