package lang

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/hostfacts/sensitive"
)

// knownPaths is known_paths(table).
func knownPaths(s *scope, args []value) cty.Value {
	name, ok := s.text(args[0])
	if !ok {
		return cty.DynamicVal
	}
	paths := sensitive.Table(name).Paths()
	if paths == nil {
		return s.fail(diag.Errorf(args[0].at, "there is no table of paths named %q", name).WithHint("the tables are %s", strings.Join(sensitive.Tables(), ", ")))
	}
	s.spend(args[0].at, callSteps+len(paths))
	return cty.TupleVal(lists.Map(paths, func(path string) cty.Value { return cty.StringVal(strings.TrimSuffix(path, "/")) }))
}
