package engine

import (
	"encoding/json"
	"strings"

	"github.com/dop251/goja"

	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/guard/wire"
)

// function wraps a Go function under a name of our choosing: goja would show the script Go's.
func (r *realm) function(name string, body func(goja.FunctionCall) goja.Value) *goja.Object {
	object := r.vm.ToValue(body).(*goja.Object)
	must(object.DefineDataProperty("name", r.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return object
}

// host returns what the guard's own files are built on. A script can change how those
// files behave, by changing prototypes, so every check is on this side.
func (r *realm) host() goja.Value {
	vm, nothing := r.vm, goja.Undefined()
	host := vm.CreateObject(nil)
	offer := func(name string, body func(goja.FunctionCall) goja.Value) {
		must(host.Set(name, r.function(name, body)))
	}
	printer := func(name string, kind wire.Kind) {
		offer(name, func(call goja.FunctionCall) goja.Value {
			r.send(kind, r.line(call.Arguments)+"\n")
			return nothing
		})
		offer(name+"Text", func(call goja.FunctionCall) goja.Value {
			r.send(kind, call.Argument(0).String())
			return vm.ToValue(true)
		})
	}
	printer("log", wire.Stdout)
	printer("error", wire.Stderr)
	offer("Function", func(goja.FunctionCall) goja.Value {
		r.refuse("code cannot be made from text", "Forbidden function: Function")
		return nothing
	})
	offer("exit", func(call goja.FunctionCall) goja.Value {
		r.stop(&scriptExit{kind: wire.Exited, status: int(call.Argument(0).ToInteger())})
		return nothing
	})
	offer("argv", func(goja.FunctionCall) goja.Value { return r.toScript(append([]string{"cordonc", r.main}, r.Argv...)) })
	offer("inspection", func(goja.FunctionCall) goja.Value { return r.own("inspect") })
	offer("paths", func(goja.FunctionCall) goja.Value { return r.own("path") })
	offer("schedule", r.schedule)
	offer("cancel", func(call goja.FunctionCall) goja.Value {
		r.timers.cancel(call.Argument(0).ToInteger())
		return nothing
	})
	offer("fs", func(call goja.FunctionCall) goja.Value {
		request := service.FileRequest{Operation: call.Argument(0).String(), Name: call.Argument(1).String(), Data: call.Argument(2).String()}
		text, fits := framed(request)
		if !fits {
			return r.toScript(failed(request, errTooLarge))
		}
		return r.decode(r.ask(service.Files, text))
	})
	offer("fetch", func(call goja.FunctionCall) goja.Value {
		return r.decode(r.ask(service.Fetch, call.Argument(0).String()))
	})
	return host
}

// toScript copies a value through JSON, so that the script gets nothing of Go's.
func (r *realm) toScript(value any) goja.Value {
	text, err := json.Marshal(value)
	must(err)
	return r.decode(string(text))
}

// line is what console.log prints. Text and integers, the usual case, need no inspect.js.
func (r *realm) line(values []goja.Value) string {
	words := make([]string, len(values))
	for i, value := range values {
		if goja.IsString(value) || goja.IsNumber(value) && value.ToFloat() != 0 {
			if words[i] = value.String(); i > 0 || len(values) == 1 || !strings.Contains(words[i], "%") {
				continue
			}
		}
		return r.format("format", values...)
	}
	return strings.Join(words, " ")
}
