package lint

import (
	"embed"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/hostfacts/sensitive"
)

//go:generate env UPDATE_GOLDEN=1 go test -run TestCatalog
//go:generate env UPDATE_GOLDEN=1 go test -run TestRuleDocs

//go:embed rules/*.rego
var builtinSources embed.FS

// Rule is one Rego package that has sets of findings. Its fields come from its METADATA comment.
type Rule struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Why says what could happen, and Hint what to do. A finding may have its own of each.
	Why  string `json:"why,omitempty"`
	Hint string `json:"hint,omitempty"`
	// Needs are dotted paths into the input, through objects and every item of a list. The rule is skipped unless one
	// of them leads to something other than false. The name "*" stands for any key. A path can also ask for:
	//
	//	a.!b      an a that has no b
	//	a.b&c.d   an a that has both b and c.d
	//	a=X*|Y    text that matches one of the patterns, or with "=!" none of them
	Needs []string `json:"needs,omitempty"`
	// Paths are files of the host. Those that the policy reaches appear in the input, under watched.
	Paths []string `json:"paths,omitempty"`
	// Tables name lists of more such files.
	Tables []sensitive.Table `json:"tables,omitempty"`
	// Idle marks a rule about entries that do nothing.
	Idle bool `json:"idle,omitempty"`
	// Package is the rule's path under data, and Sets are the names in it that hold findings.
	Package []string `json:"package"`
	Sets    []string `json:"sets"`

	example Example
	// at is where a team's rule is declared. A built-in one has no place.
	at       diag.Range
	compiled func() (*program, error)
}

// Example is a policy that a rule flags, and the same policy fixed.
type Example struct {
	Flagged, Better string
	// Given lists the files that must lie beside the policy, as NAME or NAME=CONTENT. ".git/index" tracks those before it.
	Given []string
}

// Example returns the example in the rule's metadata, which may be empty.
func (r *Rule) Example() (Example, error) {
	if !r.isBuiltin() {
		return r.example, nil
	}
	file, err := r.source()
	if err != nil {
		return Example{}, err
	}
	described, err := compileRules(map[string]*diag.File{file.Name: file})
	if err != nil {
		return Example{}, err
	}
	return described[0].example, nil
}

func (r *Rule) source() (*diag.File, error) {
	name := "rules/" + r.Package[len(r.Package)-1] + ".rego"
	text, err := builtinSources.ReadFile(name)
	return &diag.File{Name: name, Text: text}, err
}

// program is compiled Rego, and the files that its errors point into.
type program struct {
	compiler *ast.Compiler
	files    map[string]*diag.File
	// reads, unless nil, has the only fields of the input that it needs.
	reads []string
}

// levelOf returns the level of a set with one of conftest's names, and levelOff for any other.
func levelOf(set string) diag.Level {
	switch kind, _, _ := strings.Cut(set, "_"); kind {
	case "deny", "violation":
		return diag.Error
	case "warn":
		return diag.Warning
	case "note":
		return diag.Note
	}
	return levelOff
}

func (r *Rule) level() (highest diag.Level) {
	for _, set := range r.Sets {
		highest = max(highest, levelOf(set))
	}
	return highest
}

// OwnLevels returns the range of levels that a rule reports at if no setting names it. That of a team's rule may be any.
func OwnLevels(name string) (lowest, highest diag.Level) {
	for _, rule := range builtinRules() {
		if rule.Name == name {
			return slices.Min(lists.Map(rule.Sets, levelOf)), rule.level()
		}
	}
	return diag.Note, diag.Error
}

// AllPaths returns the rule's paths, with those of its tables.
func (r *Rule) AllPaths() (all []string) {
	for _, path := range r.watched {
		all = append(all, path)
	}
	return all
}

// watched yields each of the rule's paths, after the table that it comes from, if any.
func (r *Rule) watched(yield func(sensitive.Table, string) bool) {
	for _, table := range append([]sensitive.Table{""}, r.Tables...) {
		for _, path := range lists.Either(table == "", r.Paths, table.Paths()) {
			if !yield(table, path) {
				return
			}
		}
	}
}

// isBuiltin reports whether the rule comes with cordonc.
func (r *Rule) isBuiltin() bool { return r.at.File == nil }

// judgesComments reports whether the rule runs after the others, once it is known what each ignore comment silenced.
func (r *Rule) judgesComments() bool {
	return r.isBuiltin() && slices.ContainsFunc(r.Needs, func(need string) bool { return strings.HasPrefix(need, "ignores") })
}

// trigger returns the test of whether an input has anything that the rule could object to.
func (r *Rule) trigger() need {
	switch {
	case len(r.Needs) > 0:
		return anyOf(lists.Map(r.Needs, parseNeed))
	case len(r.Paths)+len(r.Tables) > 0:
		// The name may have characters that mean something in a need.
		return func(facts reflect.Value) bool { return len(facts.Addr().Interface().(*input).Watched[r.Name]) > 0 }
	}
	return func(reflect.Value) bool { return true }
}

var builtinRules = sync.OnceValue(func() []*Rule {
	for _, rule := range catalog {
		rule.compiled = sync.OnceValues(rule.compileBuiltin)
	}
	return catalog
})

// compileBuiltin leaves out the stages that only look for mistakes. The tests run those.
func (r *Rule) compileBuiltin() (*program, error) {
	file, err := r.source()
	if err != nil {
		return nil, err
	}
	module, err := ast.ParseModuleWithOpts(file.Name, string(file.Text), ast.ParserOptions{Capabilities: capabilities()})
	if err != nil {
		return nil, err
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilitiesUsedBy(module)).WithSkipStages(
		ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
		ast.StageRewritePrintCalls, ast.StageParseMetadataBlocks, ast.StageSetAnnotationSet, ast.StageRewriteRegoMetadataCalls,
		ast.StageSetGraph, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads,
		ast.StageCheckRecursion, ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins,
		ast.StageBuildComprehensionIndices, ast.StageBuildRequiredCapabilities,
	)
	if compiler.Compile(map[string]*ast.Module{file.Name: module}); compiler.Failed() {
		return nil, compiler.Errors
	}
	return &program{compiler: compiler, files: map[string]*diag.File{file.Name: file}, reads: fieldsNamedIn(module)}, nil
}

// capabilitiesUsedBy spares the compiler the types of hundreds of functions, which cost more than a small rule.
func capabilitiesUsedBy(module *ast.Module) *ast.Capabilities {
	used := *capabilities()
	used.Builtins = []*ast.Builtin{ast.Equality}
	ast.WalkRefs(module, func(name ast.Ref) bool {
		if function := ast.BuiltinMap[name.String()]; function != nil {
			used.Builtins = append(used.Builtins, function)
		}
		return false
	})
	return &used
}

// fieldsNamedIn returns the fields of the input that a module spells out, as in input.env or ["deny", "deny_write"].
func fieldsNamedIn(module *ast.Module) []string {
	texts, named := map[string]bool{}, []string{}
	ast.WalkTerms(module, func(term *ast.Term) bool {
		texts[textOf(term)] = true
		return false
	})
	for _, f := range fieldsOf(reflect.TypeFor[input]()) {
		if texts[f.name] {
			named = append(named, f.name)
		}
	}
	return named
}

// outsideWorld lists the functions of Rego that can reach beyond the input. A schema can refer to a URL or a file.
var outsideWorld = []string{"http.send", "net.lookup_ip_addr", "json.match_schema", "json.verify_schema", "opa.runtime"}

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	all := ast.CapabilitiesForThisVersion()
	all.AllowNet = []string{}
	all.Builtins = slices.DeleteFunc(all.Builtins, func(b *ast.Builtin) bool { return slices.Contains(outsideWorld, b.Name) })
	return all
})
