package lint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/hostfacts/sensitive"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// What the directories of rules may hold, in all.
const (
	maxRuleDirEntries = 50_000
	maxRuleBytes      = 2 << 20
)

// loadRules compiles a team's rules together, so that they can share helpers.
func (o Options) loadRules() ([]*Rule, error) {
	if len(o.RuleDirs)+len(o.SharedRules) == 0 {
		return nil, nil
	}
	files, err := o.readRules(policyfile.IsRuleName)
	if err != nil {
		return nil, err
	}
	rules, err := compileWithinBudget(files)
	if setup, placed := errors.AsType[*SetupError](err); placed {
		setup.Problems = policyfile.Withhold(setup.Problems, o.withheldHint)
	} else if err == nil && len(rules) == 0 {
		err = fmt.Errorf("no package in %s has a set named deny, warn or note", escape.Printable(cmp.Or(strings.Join(o.RuleDirs, " or "), "the shared rules")))
	}
	return rules, err
}

// withheldHint picks the files that a sandboxed command could have passed off as rules, for [diag.List.Withhold].
func (o Options) withheldHint(name string) string {
	target := paths.RealAbs(name)
	inForeignDir := slices.ContainsFunc(o.ForeignDirs, func(dir string) bool { return paths.Within(filepath.ToSlash(target), filepath.ToSlash(dir)) })
	switch {
	case name == "" || remote.IsAddress(name):
	case paths.IsLink(name):
		return fmt.Sprintf("it is a link; if you made it, check %s itself", target)
	case inForeignDir:
		return "it lies outside the project; if it is yours, pass its directory to cordonc lint --rules to see what is wrong"
	}
	return ""
}

// readRules returns the shared rules and the wanted files of the directories, by name.
func (o Options) readRules(wanted func(name string) bool) (map[string]*diag.File, error) {
	files, err := readRuleDirs(o.RuleDirs, o.SharedRules, wanted)
	if problems, refused := errors.AsType[diag.List](err); refused {
		return nil, &SetupError{problems}
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the rules: %w", err)
	}
	return files, nil
}

func readRuleDirs(dirs []string, shared []*diag.File, wanted func(name string) bool) (map[string]*diag.File, error) {
	files, seen := map[string]*diag.File{}, map[string]bool{}
	entries, size := 0, 0
	for _, file := range shared {
		if files[file.Name], size = file, size+len(file.Text); size > maxRuleBytes {
			return nil, tooLarge(file.Name)
		}
	}
	for _, dir := range dirs {
		count := 0
		// With the separator, a directory that is named through a link is walked too.
		err := filepath.WalkDir(dir+string(os.PathSeparator), func(name string, entry fs.DirEntry, err error) error {
			if entries++; entries > maxRuleDirEntries {
				return fmt.Errorf("%s contains more than the limit of %d files; keep the rules in a directory of their own", escape.Printable(dir), maxRuleDirEntries)
			} else if err != nil || entry.IsDir() || !wanted(name) {
				return err
			}
			count++
			absolute, err := filepath.Abs(name)
			if err != nil || seen[absolute] {
				return err
			}
			seen[absolute] = true
			if files[name], err = policyfile.ReadDecoded(name, policyfile.ReadRegular); err != nil {
				return err
			} else if size += len(files[name].Text); size > maxRuleBytes {
				return tooLarge(name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		} else if count == 0 {
			return nil, fmt.Errorf("there are no .rego files in %s", escape.Printable(dir))
		}
	}
	return files, nil
}

func tooLarge(last string) error {
	return fmt.Errorf("with %s they pass the limit of %d MiB", escape.Printable(last), maxRuleBytes>>20)
}

func creditedLines(files map[string]*diag.File) (lines int) {
	for _, file := range files {
		lines += bytes.Count(file.Text, []byte("\n"))
	}
	return min(lines, maxCreditedLines)
}

func compileWithinBudget(files map[string]*diag.File) ([]*Rule, error) {
	var rules []*Rule
	var fault error
	if err := withinBudget(context.Background(), creditedLines(files), new(time.Duration), func() error {
		rules, fault = compileRules(files)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("cannot compile the rules: %w", err)
	}
	sets := 0
	for _, rule := range rules {
		if sets += len(rule.Sets); sets > maxSets {
			return nil, &SetupError{diag.List{diag.Errorf(rule.at, "the rules have more than the limit of %d sets of findings", maxSets)}}
		}
	}
	return rules, fault
}

// compile parses and compiles the program's files.
func (p *program) compile() (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	var problems diag.List
	for name, file := range p.files {
		module, err := ast.ParseModuleWithOpts(name, string(file.Text), ast.ParserOptions{Capabilities: capabilities(), ProcessAnnotation: true})
		problems.Add(p.explain(err, file)...)
		modules[name] = module
	}
	if len(problems) == 0 {
		if p.compiler.Compile(modules); p.compiler.Failed() {
			problems = p.explain(p.compiler.Errors, nil)
		}
	}
	if len(problems) > 0 {
		return nil, &SetupError{problems.Sorted()}
	}
	return modules, nil
}

// compileRules returns a rule for each package in the files that has a set of findings.
func compileRules(files map[string]*diag.File) ([]*Rule, error) {
	compiled := &program{compiler: ast.NewCompiler().WithCapabilities(capabilities()).WithSchemas(inputTypes()), files: files}
	modules, err := compiled.compile()
	if err != nil {
		return nil, err
	}
	var problems diag.List
	var rules []*Rule
	byPackage := map[string]*Rule{}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		module := modules[name]
		rule := byPackage[module.Package.Path.String()]
		if rule == nil {
			rule = &Rule{at: compiled.place(module.Package.Location), compiled: func() (*program, error) { return compiled, nil }}
			byPackage[module.Package.Path.String()] = rule
			rules = append(rules, rule)
		}
		if err := rule.describe(module); err != nil {
			problems.Add(diag.Errorf(compiled.place(module.Package.Location), "the METADATA is not valid: %v", err))
		}
	}
	if len(problems) > 0 {
		return nil, &SetupError{problems}
	}
	return slices.DeleteFunc(rules, func(rule *Rule) bool { return len(rule.Sets) == 0 }), nil
}

// describe fills in what one of a rule's files says about it.
func (r *Rule) describe(module *ast.Module) error {
	r.Package = nil
	for _, name := range module.Package.Path[1:] {
		r.Package = append(r.Package, string(name.Value.(ast.String)))
	}
	r.Name = cmp.Or(r.Name, strings.ReplaceAll(strings.Join(r.Package, "-"), "_", "-"))
	for _, rule := range module.Rules {
		if set := rule.Head.Ref()[0].String(); levelOf(set) != levelOff && len(rule.Head.Args) == 0 && !slices.Contains(r.Sets, set) {
			// A helper may be called deny_list, but what is called deny must be findings.
			if rule.Head.RuleKind() == ast.MultiValue || !strings.Contains(set, "_") || !rule.Head.Ref().IsGround() {
				r.Sets = append(r.Sets, set)
			}
		}
	}
	for _, metadata := range module.Annotations {
		if metadata.Scope != "package" {
			continue
		}
		// A title in prose, as conftest's rules have, cannot stand in an ignore comment.
		if metadata.Title != "" && !strings.ContainsAny(metadata.Title, " \t.,*") {
			r.Name = metadata.Title
		}
		r.Summary = strings.TrimSpace(cmp.Or(metadata.Description, metadata.Title))
		var custom struct {
			Why, Hint    string
			Needs, Paths []string
			Tables       []sensitive.Table
			Idle         bool
			Example
		}
		text, err := json.Marshal(metadata.Custom)
		if err := cmp.Or(err, json.Unmarshal(text, &custom)); err != nil {
			return errors.New("under custom, why, hint, flagged and better take text, needs, paths, tables and given take lists of text, and idle takes true or false")
		}
		r.Why, r.Hint, r.Needs, r.Paths, r.Idle = custom.Why, custom.Hint, custom.Needs, custom.Paths, custom.Idle
		r.Tables, r.example = custom.Tables, custom.Example
		for _, table := range r.Tables {
			if table.Paths() == nil {
				return fmt.Errorf("there is no table %q, only %s", table, strings.Join(sensitive.Tables(), ", "))
			}
		}
		for _, need := range r.Needs {
			if parseNeed(need) == nil {
				return fmt.Errorf("the input has no %q, so the rule would never run", need)
			}
		}
	}
	return nil
}

// place turns one of OPA's locations into a range that ends with its line.
func (p *program) place(location *ast.Location) diag.Range {
	if location == nil || p.files[location.File] == nil {
		return diag.Range{}
	}
	file := p.files[location.File]
	start := 0
	for line := range strings.Lines(string(file.Text)) {
		if file.Span(start, start).Start.Line == location.Row {
			start += min(max(location.Col-1, 0), len(line))
			break
		}
		start += len(line)
	}
	return file.Span(start, start+len(location.Text))
}

// explain turns OPA's errors into diagnostics. Those without a place are put on the file.
func (p *program) explain(err error, file *diag.File) (problems diag.List) {
	list, isList := errors.AsType[ast.Errors](err)
	if one, isOne := errors.AsType[*ast.Error](err); !isList && isOne {
		list = ast.Errors{one}
	} else if !isList && err != nil {
		list = ast.Errors{{Message: err.Error()}}
	}
	for _, e := range list {
		problem := diag.Errorf(cmp.Or(p.place(e.Location), diag.Range{File: file}), "%s", e.Message)
		if slices.ContainsFunc(outsideWorld, func(name string) bool { return strings.HasSuffix(e.Message, "function "+name) }) {
			problem = problem.WithHint("rules see only their input: they have no network and no files")
		} else if strings.Contains(e.Message, "recursion depth exceeded") {
			problem.Message = fmt.Sprintf("nesting is deeper than the limit of %d steps of Rego's parser", ast.DefaultMaxParsingRecursionDepth)
		} else if strings.Contains(e.Message, "keyword is required") {
			problem = problem.WithHint("rules are Rego v1; \"opa fmt --v0-v1 -w\" converts older ones")
		} else if e.Code == ast.TypeErr && e.Details != nil {
			problem = problem.WithHint("an entry of the input is an object, as in input.allow_network.value and input.read_write[_].path; see cordonc lint --schema")
		}
		problems.Add(problem)
	}
	return problems
}
