package lint

import (
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

type module struct {
	name
	Kind       lang.ModuleKind `json:"kind"`
	Repository string          `json:"repository"`
	Path       string          `json:"path"`
	Ref        string          `json:"ref"`
	Commit     string          `json:"commit"`
}

func (g *inputBuilder) modules(subject Subject) []module {
	var used []lang.Module
	if subject.Modules != nil {
		used = subject.Modules(policy.Condition{Platform: g.Host.OS, Program: g.Program})
	}
	return lists.Map(used, func(m lang.Module) module {
		return module{g.name(m.Name), m.Kind, m.Repository, m.Path, m.Ref, m.Commit}
	})
}
