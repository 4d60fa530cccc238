package engine

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
)

const maxModule = 1 << 20

// origin is where a file's relative requires start: a directory, or a repository.
type origin struct {
	dir    string
	remote *remote.File
}

// scriptDir is empty for a script that has neither a file nor a root.
func (r *realm) scriptDir() string {
	if path.IsAbs(r.main) {
		return path.Dir(r.main)
	}
	return r.Root
}

// execute checks a file that has been parsed, and runs it.
func (r *realm) execute(source *syntax.Source, problem *syntax.Problem) goja.Value {
	if problem == nil {
		problem = r.check(source)
	}
	if problem != nil {
		r.stop(refusal(problem))
	}
	// In strict mode, a variable that is declared only in some other scope is an error too.
	program, err := goja.CompileAST(source.Program, r.Teaching)
	if invalid, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && invalid.File != nil {
		at := invalid.File.Position(invalid.Offset)
		r.stop(refusal(&syntax.Problem{File: at.Filename, Line: at.Line, Message: "SyntaxError: " + invalid.Message}))
	} else if err != nil {
		r.refuse("", "%v", err)
	}
	value, err := r.vm.RunProgram(program)
	must(err)
	return value
}

func (r *realm) check(source *syntax.Source) *syntax.Problem {
	for _, call := range source.Calls() {
		if name := call.Callee.Name.String(); name == "eval" || name == "Function" {
			problem := source.ProblemAt(call.Callee, "Forbidden function: "+name)
			problem.Hint = "code cannot be made from text"
			return problem
		}
		if specifier, ok := call.Required(); ok && !syntax.IsRelative(specifier) && !syntax.IsRemote(specifier) {
			if _, hint := r.builtin(specifier); hint != "" {
				problem := source.ProblemAt(call.Callee, "Forbidden module: "+specifier)
				problem.Hint = hint
				return problem
			}
		}
	}
	if r.Teaching {
		return source.OutsideTeaching(func(name string) bool { return r.vm.Get(name) != nil })
	}
	return nil
}

// builtin returns the name of an allowed module, or else what to do.
func (r *realm) builtin(specifier string) (name, hint string) {
	switch name = strings.TrimPrefix(specifier, "node:"); {
	case name == "fs" && r.Root == "" && slices.Contains(r.Modules, name):
		return "", `fs needs a directory to show: set root = "PATH"`
	case slices.Contains(r.Modules, name):
		return name, ""
	case len(r.Modules) == 0:
		return "", "the policy lists no modules"
	}
	return "", "the policy's modules are " + strings.Join(r.Modules, ", ")
}

func (r *realm) requireFrom(from origin) goja.Value {
	require := r.function("require", func(call goja.FunctionCall) goja.Value {
		switch specifier := call.Argument(0).String(); {
		case syntax.IsRemote(specifier):
			return r.requireRemote(syntax.ParseRemote(specifier))
		case !syntax.IsRelative(specifier):
			name, hint := r.builtin(specifier)
			if hint != "" {
				r.refuse(hint, "Forbidden module: %s", specifier)
			}
			return r.own(name)
		case from.remote != nil:
			return r.requireRemote(syntax.Beside(*from.remote, specifier))
		default:
			return r.requireFile(from.dir, specifier)
		}
	})
	must(require.Set("main", r.mainModule))
	return require
}

func (r *realm) requireRemote(wanted remote.File, err error) goja.Value {
	if err != nil {
		r.refuse("", "%v", err)
	}
	question, _ := json.Marshal(wanted)
	var answer service.Answer
	must(json.Unmarshal([]byte(r.ask(service.Vendored, string(question))), &answer))
	if answer.Error != nil {
		r.refuse(answer.Error.Hint, "%s", answer.Error.Message)
	}
	return r.load(answer.Remote.String(), answer.Text, syntax.IsData(answer.Remote.Path), origin{remote: &answer.Remote})
}

// requireFile reads as the sandbox allows, and only under the root or the script's directory.
func (r *realm) requireFile(dir, specifier string) goja.Value {
	wanted := path.Join(dir, specifier)
	for _, top := range []string{r.Root, r.scriptDir()} {
		if dir == "" || !within(wanted, top) {
			continue
		}
		for _, name := range syntax.Candidates(wanted) {
			// The script's directory may contain the roots of other bots.
			if !within(name, top) || within(name, r.Bots) && !within(name, r.Root) {
				continue
			}
			if module := r.modules[name]; module != nil {
				return module.(*goja.Object).Get("exports")
			}
			if text, err := readModule(top, path.Join(".", name[len(top):])); err == nil {
				return r.load(name, text, syntax.IsData(name), origin{dir: path.Dir(name)})
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				r.refuse("", "cannot require %q: %v", specifier, err)
			}
		}
		r.refuse("if it exists, the policy must grant it: put it under root, or add it to read_only", "cannot find module %q", specifier)
	}
	r.refuse("a script can require only what is under its own directory or its root", "Forbidden module: %s", specifier)
	return nil
}

// within is false for a directory that is not set.
func within(name, dir string) bool { return dir != "" && paths.Within(name, dir) }

func readModule(top, name string) (string, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(path.Join(top, name)); err == nil && info.Mode().Type() == os.ModeNamedPipe {
		return "", errors.New("it is a named pipe")
	}
	file, err := os.OpenInRoot(top, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxModule+1))
	if len(data) > maxModule {
		return "", errors.New("it is larger than the limit of 1 MiB")
	}
	return string(data), err
}

// load runs a file once, and returns its exports.
func (r *realm) load(name, saved string, isData bool, from origin) goja.Value {
	if module := r.modules[name]; module != nil {
		return module.(*goja.Object).Get("exports")
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		r.refuse("", "%s is not text: %v", name, err)
	}
	module, exports := r.vm.NewObject(), goja.Value(r.vm.NewObject())
	if isData {
		exports = r.decode(text)
	}
	must(module.Set("exports", exports))
	// A file that is part of a cycle sees the exports so far. One that fails is tried again.
	r.modules[name] = module
	loaded := false
	defer func() {
		if !loaded {
			delete(r.modules, name)
		}
	}()
	if !isData {
		r.wrapped[name] = true
		body, _ := goja.AssertFunction(r.execute(syntax.ParseModule(name, text)))
		r.invoke(body, exports, exports, r.requireFrom(from), module)
	}
	loaded = true
	return module.Get("exports")
}
