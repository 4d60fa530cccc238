package lang

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/cordonc/cordonc/diag"
)

// builtin is a function that a policy can call.
type builtin struct {
	// library is go-cty's function. If its result can outgrow its arguments, cost gives the steps beforehand.
	library function.Function
	cost    func(s *scope, at diag.Range, args []cty.Value) int

	// own takes the place of library, with between least and most arguments.
	own         func(s *scope, args []value) cty.Value
	least, most int
	// readsLaunch is true if the result depends on more than the arguments.
	readsLaunch bool
}

const manyArguments = 1000

func newBuiltins() map[string]builtin {
	return map[string]builtin{
		"env":        {own: callerVariable, least: 1, most: 2, readsLaunch: true},
		"optional":   {own: marking(optionalMark), least: 1, most: 1},
		"ensure_dir": {own: ensureDir, least: 1, most: 3},
		"basename":   {own: ofPath(path.Base), least: 1, most: 1},
		"dirname":    {own: ofPath(path.Dir), least: 1, most: 1},

		"known_paths": {own: knownPaths, least: 1, most: 1},

		"cache_dir":           {own: cacheDir, readsLaunch: true},
		"etc_files":           {own: etcFiles, least: 1, most: 1, readsLaunch: true},
		"git_repositories":    {own: gitRepositories, least: 1, most: 1, readsLaunch: true},
		"git_user":            {own: gitUser, readsLaunch: true},
		"go_proxy":            {own: goProxy, readsLaunch: true},
		"installed":           {own: installed, least: 3, most: 3, readsLaunch: true},
		"state_dir":           {own: stateDir, readsLaunch: true},
		"url_hosts":           {own: urlHosts, least: 1, most: 1, readsLaunch: true},
		"tool_config":         {own: toolConfig, least: 1, most: 1, readsLaunch: true},
		"without_credentials": {own: withoutCredentials, least: 2, most: 2, readsLaunch: true},
		"tool_dir":            {own: toolDir, least: 2, most: 2, readsLaunch: true},

		// go-cty's versions of these take quadratic time, or fail on null or on some kinds of collection.
		"coalesce": {own: coalesce, least: 1, most: manyArguments},
		"contains": {own: contains, least: 2, most: 2},
		"distinct": {own: distinct, least: 1, most: 1},
		"length":   {own: length, least: 1, most: 1},
		"lookup":   {own: lookup, least: 3, most: 3},
		"merge":    {own: merge, most: manyArguments},

		"compact":    {library: stdlib.CompactFunc},
		"concat":     {library: stdlib.ConcatFunc},
		"flatten":    {library: stdlib.FlattenFunc},
		"format":     {library: stdlib.FormatFunc, cost: formatCost},
		"formatlist": {library: stdlib.FormatListFunc, cost: formatCost},
		"join":       {library: stdlib.JoinFunc, cost: joinCost},
		"keys":       {library: stdlib.KeysFunc},
		"lower":      {library: stdlib.LowerFunc},
		"max":        {library: stdlib.MaxFunc},
		"min":        {library: stdlib.MinFunc},
		"range":      {library: stdlib.RangeFunc},
		"replace":    {library: stdlib.ReplaceFunc, cost: replaceCost},
		"sort":       {library: stdlib.SortFunc},
		"split":      {library: stdlib.SplitFunc, cost: splitCost},
		"trimprefix": {library: stdlib.TrimPrefixFunc},
		"trimspace":  {library: stdlib.TrimSpaceFunc},
		"trimsuffix": {library: stdlib.TrimSuffixFunc},
		"upper":      {library: stdlib.UpperFunc},
		"values":     {library: stdlib.ValuesFunc},
	}
}

func (s *scope) callFunction(e *hclsyntax.FunctionCallExpr, ctx *hcl.EvalContext) cty.Value {
	at := s.src.at(e.Range())
	fn, exists := s.language.functions[e.Name]
	if !exists {
		s.suggest(diag.Errorf(s.src.at(e.NameRange), "there is no function %q", e.Name), e.Name, slices.Sorted(maps.Keys(s.language.functions)))
		return cty.DynamicVal
	}
	if fn.readsLaunch {
		s.effects++
	}
	args, known := s.arguments(e, ctx)
	s.spend(at, callSteps*(1+len(args)))
	switch {
	case !known:
		return cty.DynamicVal
	case fn.own == nil:
		return s.callLibrary(e, fn, args)
	case len(args) < fn.least:
		return s.fail(diag.Errorf(at, "%s() has too few arguments: it needs %d", e.Name, fn.least))
	case len(args) > fn.most:
		return s.fail(diag.Errorf(at, "%s() has too many arguments: it takes %d", e.Name, fn.most))
	}
	return fn.own(s, args)
}

func (s *scope) arguments(e *hclsyntax.FunctionCallExpr, ctx *hcl.EvalContext) (args []value, known bool) {
	known = true
	for i, expr := range e.Args {
		arg := value{Value: s.eval(expr, ctx), name: "the argument of " + e.Name + "()", at: s.src.at(expr.Range())}
		known = known && s.isWhollyKnown(arg.Value)
		if e.ExpandFinal && i == len(e.Args)-1 && known {
			elements, isList := s.elements(arg)
			return append(args, elements...), isList
		}
		args = append(args, arg)
	}
	return args, known
}

// callLibrary converts the arguments itself, where HCL would take too long, and leaves the rest to HCL.
func (s *scope) callLibrary(e *hclsyntax.FunctionCallExpr, fn builtin, args []value) cty.Value {
	node := *e
	node.Args, node.ExpandFinal = nil, false
	params, converted := fn.library.Params(), make([]cty.Value, len(args))
	for i, arg := range args {
		wanted := cty.DynamicPseudoType
		if i < len(params) {
			wanted = params[i].Type
		} else if rest := fn.library.VarParam(); rest != nil {
			wanted = rest.Type
		}
		if converted[i] = s.conform(arg, wanted); !s.isWhollyKnown(converted[i]) {
			return cty.DynamicVal
		}
		if wanted.IsListType() && !arg.IsNull() {
			converted[i] = stringList(converted[i])
		}
		node.Args = append(node.Args, evaluated(converted[i], e.Args[min(i, len(e.Args)-1)].Range()))
	}
	if at := s.src.at(e.Range()); fn.cost != nil && len(args) >= len(params) && !slices.ContainsFunc(converted[:len(params)], cty.Value.IsNull) {
		s.spend(at, fn.cost(s, at, converted))
	}
	result := s.checked(node.Value(&hcl.EvalContext{Functions: map[string]function.Function{e.Name: fn.library}}))
	if result.Type().IsListType() && result.IsKnown() && !result.IsNull() {
		return cty.TupleVal(result.AsValueSlice())
	}
	return result
}

// stringList turns a tuple of strings and nulls into a list.
func stringList(tuple cty.Value) cty.Value {
	elements := tuple.AsValueSlice()
	if len(elements) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	for i, element := range elements {
		if element.IsNull() {
			elements[i] = cty.NullVal(cty.String)
		}
	}
	return cty.ListVal(elements)
}
