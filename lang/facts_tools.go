package lang

import (
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/projectcache"
	"github.com/cordonc/cordonc/policy"
)

// factSteps is the cost of a function that looks at the host.
const factSteps = 4096

// survey looks for tools on the host, and never in the project, where an earlier
// sandbox could have left a link to anything.
type survey struct {
	host.Host
	// home and projects have no links.
	home     string
	projects []string
}

func (s *scope) survey() *survey {
	s.spend(diag.Range{File: s.src.File}, factSteps)
	if s.surveyed != nil {
		return s.surveyed
	}
	v := &survey{Host: s.machine}
	v.home, _, _ = policy.RealPath(s.machine, s.Host.Home)
	for _, dir := range slices.Compact([]string{s.root, s.Host.Cwd}) {
		if repository, found := gitinfo.Find(s.machine, dir); found {
			dir = repository.WorkTree
		}
		if dir, _, _ = policy.RealPath(s.machine, dir); !paths.Within(v.home, dir) {
			v.projects = append(v.projects, dir)
		}
	}
	s.surveyed = v
	return v
}

// follow returns where a path leads. It finds nothing at a path that is relative,
// that touches the project, or that leads to the home directory or above.
func (v *survey) follow(name string) (string, host.Kind) {
	if !v.Local || !path.IsAbs(name) {
		return "", host.Missing
	}
	found, kind, links := policy.RealPath(v.Host, name)
	if paths.Within(v.home, found) || paths.WithinAny(found, v.projects) ||
		slices.ContainsFunc(links, func(link policy.Link) bool { return paths.WithinAny(link.Path, v.projects) }) {
		return "", host.Missing
	}
	return found, kind
}

// program returns the first file of that name on the caller's PATH, and where it leads.
func (v *survey) program(name string) (onPath, found string) {
	for dir := range strings.SplitSeq(v.Env["PATH"], ":") {
		if found, kind := v.follow(path.Join(dir, name)); kind == host.File {
			return path.Join(dir, name), found
		}
	}
	return "", ""
}

// installation returns the parts of the nearest directory above a program that has the landmark.
// It returns none unless the program lies in one of them.
func (v *survey) installation(program, landmark string, parts []string) (dirs []string) {
	for prefix := range paths.Upward(path.Dir(program)) {
		if paths.Within(v.home, prefix) {
			break
		}
		entries, _ := v.Files.ReadDir(path.Join(prefix, path.Dir(landmark)))
		if !slices.ContainsFunc(entries, func(entry host.Entry) bool {
			matches, _ := path.Match(path.Base(landmark), entry.Name)
			return matches
		}) {
			continue
		}
		for _, part := range parts {
			if dir, kind := v.follow(path.Join(prefix, part)); kind == host.Dir && paths.Within(dir, prefix) {
				dirs = append(dirs, dir)
			}
		}
		break
	}
	if !slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(program, dir) }) {
		return nil
	}
	return dirs
}

// installed is installed(programs, landmark, parts).
func installed(s *scope, args []value) cty.Value {
	programs, programsOK := s.texts(args[0])
	landmark, landmarkOK := s.text(args[1])
	parts, partsOK := s.texts(args[2])
	if !programsOK || !landmarkOK || !partsOK {
		return cty.DynamicVal
	}
	v := s.survey()
	var list []string
	for _, name := range programs {
		s.spend(args[0].at, factSteps+len(parts)*callSteps)
		onPath, found := v.program(name)
		if found == "" {
			continue
		}
		dirs := v.installation(found, landmark, parts)
		// A program on its own must have one of the names, or a link could pass off any file as one.
		if dirs != nil || slices.Contains(programs, path.Base(found)) {
			if !paths.Within(found, "/usr") {
				list = append(list, dirs...)
			}
			if !paths.Within(found, "/usr") || !paths.Within(onPath, "/usr") && !paths.Within(onPath, "/bin") {
				list = append(list, onPath)
			}
		}
	}
	return stringTuple(list)
}

// toolDir is tool_dir(variable, default).
func toolDir(s *scope, args []value) cty.Value {
	name, ok := s.text(args[0])
	if !ok {
		return cty.DynamicVal
	}
	if named := path.Clean(s.Host.Env[name]); path.IsAbs(named) {
		if found, kind := s.survey().follow(named); kind == host.Dir && path.Base(found) == path.Base(named) {
			return cty.StringVal(named)
		}
	}
	if fallback := args[1]; isString(fallback.Value) && strings.HasPrefix(fallback.AsString(), "~/") && s.Host.Home != "" {
		return cty.StringVal(path.Join(s.Host.Home, fallback.AsString()[1:]))
	}
	return args[1].Value
}

// cacheDir is cache_dir().
func cacheDir(s *scope, _ []value) cty.Value { return s.projectDirIn(projectcache.Caches) }

// stateDir is state_dir(). It lies apart from the cache, which every tool's sandbox can read and anyone may delete.
func stateDir(s *scope, _ []value) cty.Value { return s.projectDirIn(projectcache.States) }

// projectDirIn returns the project's own directory in one under the home directory. It depends on the current
// directory too, so that under a policy that projects share, no sandbox can poison another project's.
func (s *scope) projectDirIn(kind projectcache.Kind) cty.Value {
	root, _, _ := policy.RealPath(s.machine, s.root)
	cwd, _, _ := policy.RealPath(s.machine, s.Host.Cwd)
	home := s.Host.Home
	if home == "" {
		home = "~" // Resolving it says how to name the home directory.
	}
	project := projectcache.Project{Dir: cwd, PolicyDir: root}
	if s.Host.Project() == host.PortableProject {
		return cty.StringVal(path.Join(kind.Top(home), project.ScriptName()))
	}
	return cty.StringVal(path.Join(kind.Top(home), project.Name()))
}

// goProxy is go_proxy(): the default that the toolchain on PATH ships with.
func goProxy(s *scope, _ []value) cty.Value {
	v := s.survey()
	if _, found := v.program("go"); found != "" {
		defaults, _ := v.follow(path.Join(found, "../../go.env"))
		text, _ := v.Files.ReadFile(defaults, policyfile.MaxBytes) // Toolchains before 1.21 have none.
		for line := range strings.Lines(string(text)) {
			if proxies, found := strings.CutPrefix(line, "GOPROXY="); found {
				return cty.StringVal(strings.TrimSpace(proxies))
			}
		}
	}
	return cty.NullVal(cty.String)
}

func (s *scope) texts(list value) (texts []string, ok bool) {
	elements, ok := s.elements(list)
	for _, element := range elements {
		text, isText := s.text(element)
		texts, ok = append(texts, text), ok && isText
	}
	return texts, ok
}

// stringTuple returns the strings as a list, each once.
func stringTuple(texts []string) cty.Value {
	return cty.TupleVal(lists.Map(lists.Distinct(slices.Clone(texts)), cty.StringVal))
}

func stringObject(texts map[string]string) cty.Value {
	values := map[string]cty.Value{}
	for name, text := range texts {
		values[name] = cty.StringVal(text)
	}
	return cty.ObjectVal(values)
}
