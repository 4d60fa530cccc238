package engine

import (
	"reflect"
	"slices"
	"sort"
	"time"

	"github.com/dop251/goja"
)

// timers are the callbacks that wait their turn, in the order that they are due.
type timers struct {
	queue []timer
	last  int64
}

type timer struct {
	id       int64
	due      time.Time
	callback goja.Callable
	// every is zero unless the timer repeats.
	every time.Duration
}

func (t *timers) add(next timer) {
	t.queue = slices.Insert(t.queue, sort.Search(len(t.queue), func(i int) bool { return t.queue[i].due.After(next.due) }), next)
}

func (t *timers) cancel(id int64) {
	t.queue = slices.DeleteFunc(t.queue, func(queued timer) bool { return queued.id == id })
}

// schedule takes a function, a delay in milliseconds, and whether to repeat.
func (r *realm) schedule(call goja.FunctionCall) goja.Value {
	const maxDelay = 1<<31 - 1
	callback, _ := goja.AssertFunction(call.Argument(0))
	delay := time.Duration(min(max(call.Argument(1).ToInteger(), 0), maxDelay)) * time.Millisecond
	r.timers.last++
	next := timer{id: r.timers.last, due: time.Now().Add(delay), callback: callback}
	if call.Argument(2).ToBoolean() {
		next.every = max(delay, time.Millisecond)
	}
	r.timers.add(next)
	return r.vm.ToValue(next.id)
}

func (r *realm) forget(promise *goja.Promise) {
	r.rejected = slices.DeleteFunc(r.rejected, func(other *goja.Promise) bool { return other == promise })
}

// settle runs callbacks until none is left, and returns the value, or what it promised.
func (r *realm) settle(value goja.Value) goja.Value {
	for t := &r.timers; ; {
		if len(r.rejected) > 0 {
			panic(r.rejected[0].Result())
		}
		if len(t.queue) == 0 {
			break
		}
		next := t.queue[0]
		t.queue = t.queue[1:]
		time.Sleep(time.Until(next.due))
		if next.every > 0 {
			next.due = time.Now().Add(next.every)
			t.add(next)
		}
		r.invoke(next.callback, goja.Undefined())
	}
	object, ok := value.(*goja.Object)
	if !ok || object.ExportType() != reflect.TypeFor[*goja.Promise]() {
		return value
	}
	switch promise := object.Export().(*goja.Promise); promise.State() {
	case goja.PromiseStateFulfilled:
		return promise.Result()
	case goja.PromiseStateRejected:
		panic(promise.Result())
	}
	return goja.Undefined()
}
