package lang

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// cordonKeys returns the keys of Cordon JSON, each with the attribute that it stands for.
func cordonKeys() map[string]string {
	return map[string]string{
		"read_only_paths": "read_only", "read_write_paths": "read_write", "tmpfs_paths": "tmpfs",
		"allow_network": "allow_network", "new_session": "new_session",
		"working_dir": "working_dir", "env": "env", "unset_env": "unset_env",
	}
}

func (s *scope) decodeCordon(root hcl.Expression) policy.Policy {
	b, keys, firstAt := s.newBody(0), cordonKeys(), map[string]diag.Range{}
	items, problems := hcl.ExprMap(root)
	if problems.HasErrors() {
		s.report(diag.Errorf(s.src.at(root.StartRange()), "a Cordon policy must be a JSON object").WithHint("the empty policy is {}"))
	}
	for _, item := range items {
		key := s.valueOf(item.Key)
		name := key.AsString()
		row, known := s.language.attribute(keys[name])
		if first, repeated := firstAt[name]; repeated {
			s.report(diag.Errorf(key.at, "the key %q is set twice", name).WithRelated(first, "first set here"))
		} else if known {
			firstAt[name] = key.at
			row.decode(b, attribute{s, name, item.Value})
		} else if _, inHCL := s.language.attribute(name); inHCL && keys[name+"_paths"] == "" {
			s.report(diag.Errorf(key.at, "Cordon JSON has no key %q", name).WithHint("only HCL can say this; cordonc merge converts a file"))
		} else {
			s.suggest(diag.Errorf(key.at, "Cordon JSON has no key %q", name), name, slices.Sorted(maps.Keys(keys)))
		}
	}
	return b.finish(s.src.at(root.StartRange()))
}
