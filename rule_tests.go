package cordonc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// testRules runs the tests in the directories of rules that judge each of the source's files, each test once.
func (r *TestReport) testRules(ctx context.Context, source Source) error {
	reader := config.Reader{Finder: &source.common.finder}
	seenDirs, seenTests := map[string]bool{}, map[string]bool{}
	// With no file, the settings are those that one in the current directory would have.
	for _, file := range lists.Either(len(source.Files) > 0, source.Files, []string{"policy.hcl"}) {
		one := source
		one.Files = []string{file}
		settings, err := one.settings(&reader)
		if err != nil {
			return err
		}
		dirs := fmt.Sprintf("%q", lists.Map(settings.RuleDirs, paths.RealAbs))
		if len(settings.RuleDirs) == 0 || seenDirs[dirs] {
			continue
		}
		seenDirs[dirs] = true
		results, err := lint.RunTests(ctx, settings.Options, loadForRuleTest)
		if setup, placed := errors.AsType[*lint.SetupError](err); placed {
			r.Problems.Add(setup.Problems...)
		} else if err != nil {
			return err
		}
		for _, result := range results {
			id := fmt.Sprint(paths.RealAbs(result.Name.At.Filename()), result.Name.At.Start, result.Failure == nil)
			if !seenTests[id] {
				seenTests[id], r.RuleTests = true, append(r.RuleTests, result)
			}
		}
	}
	return nil
}

// loadForRuleTest is a [lint.TestLoader]. Its machine has the names of Linux's reference host.
func loadForRuleTest(files map[string]string) (lint.Subject, error) {
	h := host.Reference(host.Linux, host.AMD64)
	given := &givenFS{system: h.Files, texts: map[string]string{}}
	for name, text := range files {
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			name = path.Join(h.Home, rest)
		}
		given.texts[path.Join(lists.Either(path.IsAbs(name), "/", h.Root), name)] = text
	}
	given.FS = host.NewMemory(slices.Sorted(maps.Keys(given.texts))...)
	h.Files, h.Local = given, true

	source := Source{Files: []string{lint.TestPolicy}, ReadFile: func(name string) ([]byte, error) { return given.ReadFile(filepath.ToSlash(name), 0) }}
	loaded, err := load(source, lang.NewLoader(lang.Options{
		Host: h, ReadFile: source.ReadFile, EvalSymlinks: func(dir string) (string, error) { return dir, nil },
	}))
	if err == nil {
		err = loaded.checkPrograms()
	}
	if err != nil {
		return lint.Subject{}, err
	}
	launches := loaded.launches()
	var all []*policy.Resolved
	var budget launchBudget
	for _, here := range launches {
		resolved, problems := here.resolveStatic()
		if problems.Add(budget.spend(resolved, here.Policy.Branches)...); problems.Reaches(diag.Error) {
			return lint.Subject{}, problems
		}
		all = append(all, resolved)
	}
	subject := loaded.subject(all[0])
	subject.Others, subject.Partial = slices.Values(all[1:]), false
	subject.Unused = append(subject.Unused, unusedGaps(launches, nil)...)
	return subject, nil
}

// givenFS has a test's files, and of the system only what it lists.
type givenFS struct {
	host.FS
	system host.FS
	texts  map[string]string
}

func (g *givenFS) Kind(name string) (host.Kind, error) {
	if kind, _ := g.system.Kind(name); kind != host.Assumed && kind != host.Missing {
		return kind, nil
	}
	return g.FS.Kind(name)
}

func (g *givenFS) ReadLink(name string) (string, error) { return g.system.ReadLink(name) }

func (g *givenFS) ReadFile(name string, _ int64) ([]byte, error) {
	if text, found := g.texts[name]; found {
		return []byte(text), nil
	}
	return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
}
