package lang

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// scope is one evaluation of a file.
type scope struct {
	*load
	src    *source
	call   call
	id     policy.BodyID
	origin policy.Origin
	// dir is where its relative paths start.
	dir     string
	names   map[string]map[string]*binding
	modules map[string]*source
	// within holds the conditions of the blocks that are being read.
	within []policy.Condition
	// depth is how many variables and locals are being worked out.
	depth int
	// envCalls remembers what [scope.envCallsBehind] has found. following holds the
	// expressions that it is inside, and cycles counts how often it has met one again.
	envCalls  map[hclsyntax.Expression][]envCall
	following map[hclsyntax.Expression]bool
	cycles    int
	// reads has each use of a variable or local so far, in a preset. unchanged has those that [scope.differs] has found equal.
	reads, unchanged []*binding
	// readsVariable records that a file of mayi's has read one of the caller's.
	readsVariable bool
}

// The words that a reference starts with.
const (
	rootVar   = "var"
	rootLocal = "local"
	rootPath  = "path"
)

// declaration is a variable block, or an attribute of a locals block.
type declaration struct {
	root, name string
	at         hcl.Range
	variable   *hclsyntax.Block
	local      hclsyntax.Expression
}

// binding is a declaration with its value, which is worked out on first use.
type binding struct {
	declaration
	value         cty.Value
	started, done bool
	// expr is where the value comes from. If that is outside the file, given holds its calls of env().
	expr  hclsyntax.Expression
	given []envCall
	// term is the value under assumptions.
	term *term
}

// declarations lists what a body declares. Names belong to the whole file, whichever block holds them.
func declarations(body *hclsyntax.Body) (all []declaration) {
	for _, block := range body.Blocks {
		switch {
		case block.Type == "variable" && len(block.Labels) == 1:
			all = append(all, declaration{root: rootVar, name: block.Labels[0], at: block.LabelRanges[0], variable: block})
		case block.Type == "locals":
			for _, attr := range inOrder(block.Body.Attributes) {
				all = append(all, declaration{root: rootLocal, name: attr.Name, at: attr.NameRange, local: attr.Expr})
			}
		default:
			all = append(all, declarations(block.Body)...)
		}
	}
	return all
}

// declare binds the file's variables and locals. It evaluates all, so that a fault in an unused one shows.
func (s *scope) declare(body *hclsyntax.Body) {
	s.names = map[string]map[string]*binding{rootVar: {}, rootLocal: {}}
	s.modules = map[string]*source{}
	declared := declarations(body)
	for _, d := range declared {
		s.spend(s.src.at(d.at), callSteps)
		if first := s.names[d.root][d.name]; first != nil {
			s.report(diag.Errorf(s.src.at(d.at), "%s.%s is declared twice", d.root, d.name).WithRelated(s.src.at(first.at), "first declared here"))
			continue
		}
		s.names[d.root][d.name] = &binding{declaration: d, expr: d.local}
	}
	for _, name := range slices.Sorted(maps.Keys(s.call.arguments)) {
		if s.names[rootVar][name] == nil {
			s.suggest(diag.Errorf(s.call.arguments[name].nameAt, "%s has no variable %q", s.src.Name, name), name, s.declared(rootVar))
		}
	}
	if s.assumed != nil {
		return
	}
	for _, d := range declared {
		s.valueOfBinding(s.names[d.root][d.name], s.src.at(d.at))
	}
}

func (s *scope) declared(root string) []string { return slices.Sorted(maps.Keys(s.names[root])) }

// valueOfBinding returns the value of a binding that is referred to at the given place.
func (s *scope) valueOfBinding(b *binding, at diag.Range) cty.Value {
	if b.done {
		if s.src.preset {
			s.reads = append(s.reads, b)
		}
		return b.value
	}
	s.effects++
	switch {
	case b.started:
		return s.fail(diag.Errorf(at, "%s.%s depends on itself", b.root, b.name).WithRelated(s.src.at(b.at), "declared here"))
	case s.depth == policyfile.MaxNesting:
		s.stop(diag.Errorf(at, "locals refer to each other more deeply than the limit of %d levels", policyfile.MaxNesting))
	}
	b.started = true
	s.depth++
	if b.variable != nil {
		b.value = s.presetVariable(b.variable.Labels[0], s.variable(b))
	} else {
		b.value = s.eval(b.local, nil)
	}
	s.depth--
	b.done = true
	return b.value
}

// lookup returns what a reference starts with, and the steps that remain to be taken from there.
func (s *scope) lookup(reference hcl.Traversal, ctx *hcl.EvalContext) (cty.Value, hcl.Traversal) {
	root, at := reference.RootName(), s.src.at(reference.SourceRange())
	for ; ctx != nil; ctx = ctx.Parent() {
		if v, bound := ctx.Variables[root]; bound {
			return v, reference[1:]
		}
	}
	name, named := member(reference)
	switch {
	case root != rootVar && root != rootLocal && root != rootPath:
		return s.fail(diag.Errorf(at, "unknown name %q", root).WithHint("%s", s.adviseOn(root))), nil
	case !named:
		return s.fail(diag.Errorf(at, "%s needs a name after it", root).WithHint("write %s.NAME", root)), nil
	case root == rootPath:
		return s.wellKnownPath(name, at), reference[2:]
	case s.names[root][name] == nil:
		s.suggest(diag.Errorf(at, "%s.%s is not declared in this file", root, name), name, s.declared(root))
		return cty.DynamicVal, nil
	}
	return s.valueOfBinding(s.names[root][name], at), reference[2:]
}

// member returns the NAME of a reference that starts ROOT.NAME.
func member(reference hcl.Traversal) (name string, found bool) {
	if len(reference) < 2 {
		return "", false
	}
	attr, found := reference[1].(hcl.TraverseAttr)
	return attr.Name, found
}

// adviseOn guesses what a bare word was meant to be.
func (s *scope) adviseOn(word string) string {
	for _, root := range []string{rootVar, rootLocal} {
		if s.names[root][word] != nil {
			return "write " + root + "." + word
		}
	}
	switch word {
	case "True", "TRUE", "False", "FALSE", "yes", "no", "on", "off":
		return "write true or false"
	case "env":
		return `write env("NAME")`
	}
	return `a reference starts with var., local. or path.; text goes in quotes; the caller's variable is env("` + word + `")`
}

func (s *scope) wellKnownPath(name string, at diag.Range) cty.Value {
	s.effects++
	dirs := map[string]string{"cwd": s.Host.Cwd, "home": s.Host.Home, "root": s.root}
	dir, known := dirs[name]
	switch {
	case !known:
		s.suggest(diag.Errorf(at, "there is no path.%s", name), name, slices.Sorted(maps.Keys(dirs)))
		return cty.DynamicVal
	case dir != "":
		return cty.StringVal(dir)
	case s.Host.Local:
		return s.fail(diag.Errorf(at, "path.%s is not known", name).WithHint("set HOME to an absolute path"))
	}
	if s.src.preset {
		at = s.call.at
	}
	return s.fail(diag.Errorf(at, "path.%s is not known for another machine", name).
		WithHint("give --home DIR and --root DIR, or --portable"))
}

// usage returns the file's declarations, and whether each is referred to, even in a branch not taken.
func (s *source) usage() (all []Declaration) {
	if s.body == nil {
		return nil
	}
	declared := declarations(s.body)
	if len(declared) == 0 {
		return nil
	}
	used := map[[2]string]bool{}
	visit(s.body, func(reference *hclsyntax.ScopeTraversalExpr) {
		name, _ := member(reference.Traversal)
		used[[2]string{reference.Traversal.RootName(), name}] = true
	})
	for _, d := range declared {
		all = append(all, Declaration{Local: d.root == rootLocal, Name: d.name, At: s.at(d.at), Used: used[[2]string{d.root, d.name}]})
	}
	return all
}
