package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/toolconfig"
	"github.com/cordonc/cordonc/policy"
)

// maxLosses bounds the warnings for one tool, since a sandbox may have written the project's file.
const maxLosses = 5

// toolConfig is tool_config(tool).
func toolConfig(s *scope, args []value) cty.Value {
	name, ok := s.text(args[0])
	if !ok {
		return cty.DynamicVal
	}
	tool, known := toolconfig.Tools[name]
	if !known {
		s.suggest(diag.Errorf(args[0].at, "there is no tool named %q", name), name, slices.Sorted(maps.Keys(toolconfig.Tools)))
		return cty.DynamicVal
	}
	var config toolconfig.Config
	if v := s.survey(); v.Local {
		config = tool.Read(toolconfig.Machine{Host: s.machine, Follow: v.follow, Program: v.program, ProjectDirs: v.projectDirs(), Cache: cacheDir(s, nil).AsString()})
	}
	for _, loss := range config.Lost[:min(len(config.Lost), maxLosses)] {
		s.warnings.Add(diag.Warningf(s.call.at, "%s runs without %s, and may give other results", name, loss.What).WithHint("%s", loss.Remedy))
	}
	return cty.ObjectVal(map[string]cty.Value{"env": stringObject(config.Env), "files": stringTuple(config.Files), "copies": stringObject(config.Copies)})
}

// projectDirs returns the directories from the top of the project down to the current one.
func (v *survey) projectDirs() (dirs []string) {
	cwd, _, _ := policy.RealPath(v.Host, v.Cwd)
	for dir := range paths.Upward(cwd) {
		if paths.WithinAny(dir, v.projects) {
			dirs = append(dirs, dir)
		}
	}
	slices.Reverse(dirs)
	return dirs
}

// withoutCredentials is without_credentials(patterns, skipped).
func withoutCredentials(s *scope, args []value) cty.Value {
	patterns, patternsOK := s.texts(args[0])
	skipped, skippedOK := s.texts(args[1])
	if !patternsOK || !skippedOK {
		return cty.DynamicVal
	}
	v := s.survey()
	if !v.Local {
		return cty.EmptyTupleVal
	}
	s.spend(args[0].at, (8+len(patterns))*factSteps)
	files := toolconfig.Harmless(s.machine, append(v.projectDirs(), v.projects...), patterns, skipped)
	short := s.shortener()
	for i, file := range files {
		files[i] = short(file)
	}
	// As an exception, a path with a wildcard would cover other files.
	return stringTuple(slices.DeleteFunc(files, func(file string) bool { return strings.ContainsAny(file, "*$") }))
}
