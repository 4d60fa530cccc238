package engine

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/internal/guard/wire"
)

// standardGlobals are all that is kept of what goja defines.
const standardGlobals = "AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DataView Date Error EvalError " +
	"Float32Array Float64Array Infinity Int16Array Int32Array Int8Array JSON Map Math NaN Number Object Promise Proxy RangeError " +
	"ReferenceError Reflect RegExp Set String Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array " +
	"Uint8ClampedArray WeakMap WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape globalThis isFinite isNaN " +
	"parseFloat parseInt undefined unescape"

const (
	maxCallDepth = 10000
	// ownPrefix starts the names of the guard's own files, which errors do not point at.
	ownPrefix = "cordonc:"
)

//go:embed js/*.js
var ownFiles embed.FS

// realm is one script's runtime, or one session's.
type realm struct {
	*worker
	vm *goja.Runtime
	// main is the script's own name.
	main             string
	module           *goja.Object
	mainModule       goja.Value
	modules          map[string]goja.Value
	parse, stringify goja.Callable
	timers           timers
	// rejected has the promises that have failed and have no handler.
	rejected []*goja.Promise
	stopped  *scriptExit
	// wrapped has the files whose first line starts with [syntax.ModuleHeader].
	wrapped map[string]bool
}

func newRealm(w *worker, main string) *realm {
	vm := goja.New()
	r := &realm{worker: w, vm: vm, main: main, modules: map[string]goja.Value{}, wrapped: map[string]bool{}}
	vm.SetMaxCallStackSize(maxCallDepth)
	vm.SetPromiseRejectionTracker(func(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
		if r.forget(promise); operation == goja.PromiseRejectionReject {
			r.rejected = append(r.rejected, promise)
		}
	})
	kept := strings.Fields(standardGlobals)
	for _, name := range vm.GlobalObject().GetOwnPropertyNames() {
		if !slices.Contains(kept, name) {
			must(vm.GlobalObject().Delete(name))
		}
	}
	json := vm.Get("JSON").ToObject(vm)
	r.parse, _ = goja.AssertFunction(json.Get("parse"))
	r.stringify, _ = goja.AssertFunction(json.Get("stringify"))
	r.module = r.own("globals").ToObject(vm)
	return r
}

// must passes an error up to [realm.protect], or to the script if it is the script's to catch.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (r *realm) invoke(function goja.Callable, this goja.Value, arguments ...goja.Value) goja.Value {
	value, err := function(this, arguments...)
	must(err)
	return value
}

// own returns what one of the guard's own files makes of the host's functions.
func (r *realm) own(name string) goja.Value {
	key := ownPrefix + name
	if r.modules[key] == nil {
		if r.programs[name] == nil {
			text, err := ownFiles.ReadFile("js/" + name + ".js")
			must(err)
			r.programs[name] = goja.MustCompile(key, string(text), true)
		}
		value, err := r.vm.RunProgram(r.programs[name])
		must(err)
		factory, _ := goja.AssertFunction(value)
		r.modules[key] = r.invoke(factory, goja.Undefined(), r.host())
	}
	return r.modules[key]
}

// stop ends the script from inside a host function, in a way that it cannot catch.
func (r *realm) stop(end *scriptExit) {
	if r.stopped == nil {
		r.stopped = end
	}
	r.vm.Interrupt(end)
	panic(r.vm.NewTypeError("stopped"))
}

// refuse stops the script at the line that it has reached.
func (r *realm) refuse(hint, format string, args ...any) {
	problem := r.locate(r.vm.CaptureCallStack(0, nil))
	problem.Message, problem.Hint = fmt.Sprintf(format, args...), hint
	r.stop(refusal(&problem))
}

func (r *realm) locate(stack []goja.StackFrame) syntax.Problem {
	for _, frame := range stack {
		if at := frame.Position(); at.Line > 0 && !strings.HasPrefix(at.Filename, ownPrefix) {
			if at.Line == 1 && r.wrapped[at.Filename] {
				at.Column -= len(syntax.ModuleHeader)
			}
			return syntax.Problem{File: at.Filename, Line: at.Line, Column: at.Column}
		}
	}
	return syntax.Problem{File: r.main}
}

// protect runs a request, and says how it ended if it gave no value.
func (r *realm) protect(request func()) *scriptExit {
	r.stopped, r.rejected, r.timers = nil, nil, timers{last: r.timers.last}
	r.vm.ClearInterrupt()
	err := r.attempt(request)
	if r.stopped != nil || err == nil {
		return r.stopped
	}
	end := &scriptExit{kind: wire.Raised, problem: syntax.Problem{File: r.main, Message: err.Error()}}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		end.problem = r.locate(overflow.Stack())
		end.problem.Message = "RangeError: Maximum call stack size exceeded"
	}
	return end
}

// attempt turns a thrown value into r.stopped, and returns any other error.
func (r *realm) attempt(request func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case error:
			err = thrown
		default:
			err = fmt.Errorf("the engine failed: %v", thrown)
		}
	}()
	exception := r.vm.Try(request)
	if exception == nil || r.stopped != nil {
		return nil
	}
	end := &scriptExit{kind: wire.Raised, problem: r.locate(exception.Stack())}
	end.problem.Message = "Uncaught exception"
	// Describing it runs the script's own code, which can throw again.
	_ = r.vm.Try(func() { end.problem.Message = r.format("describe", exception.Value()) })
	r.stopped = end
	return nil
}

// format calls a function of inspect.js.
func (r *realm) format(name string, arguments ...goja.Value) string {
	function, _ := goja.AssertFunction(r.own("inspect").ToObject(r.vm).Get(name))
	return r.invoke(function, goja.Undefined(), arguments...).String()
}

// run evaluates the script in the global scope, and returns its last value.
// One that is loaded only to be called is a library, and so not require.main.
func (r *realm) run(s script, isMain bool) goja.Value {
	r.main = s.name
	if r.mainModule = goja.Undefined(); isMain {
		r.mainModule = r.module
	}
	must(r.vm.Set("require", r.requireFrom(origin{dir: r.scriptDir()})))
	return r.execute(syntax.ParseScript(s.name, s.text))
}

// call finds a function among the script's exports, or else at its top level.
func (r *realm) call(name, arguments string) goja.Value {
	this := r.module.Get("exports")
	var found goja.Value
	if exports, ok := this.(*goja.Object); ok {
		if slices.Contains(exports.GetOwnPropertyNames(), name) {
			found = exports.Get(name)
		} else if _, isFunction := goja.AssertFunction(exports); isFunction && name == "handle" {
			found = exports
		}
	}
	if found == nil {
		found = r.vm.Get(name)
	}
	function, ok := goja.AssertFunction(found)
	if !ok {
		r.refuse("export it, or declare it at the top level", "the script has no function %s", name)
	}
	var values []goja.Value
	list := r.decode(arguments).ToObject(r.vm)
	for _, index := range list.Keys() {
		values = append(values, list.Get(index))
	}
	return r.invoke(function, this, values...)
}

func (r *realm) decode(text string) goja.Value {
	return r.invoke(r.parse, goja.Undefined(), r.vm.ToValue(text))
}

// encode gives null for what JSON has no form for. If not strict, it does so for what it fails on too.
func (r *realm) encode(value goja.Value, strict bool) string {
	text, err := r.stringify(goja.Undefined(), value)
	if strict {
		must(err)
	}
	if err != nil || goja.IsUndefined(text) {
		return "null"
	}
	return text.String()
}
