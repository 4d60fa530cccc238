package cordonc

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
)

// batch loads several policies for this machine. They share the variables of the
// command line, each of which only one of them has to declare.
type batch struct {
	local      host.Host
	undeclared []lang.Var
	traceUses  bool
}

func newBatch(vars ...[]lang.Var) (*batch, error) {
	local, err := host.Local()
	return &batch{local: local, undeclared: slices.Concat(vars...)}, err
}

// load leaves out what depends on an unset variable if partly is true, and otherwise refuses it.
func (b *batch) load(source Source, partly bool) (*Loaded, error) {
	h, err := judgedOn(b.local, source)
	if err != nil {
		return nil, err
	}
	loader := lang.NewLoader(lang.Options{Host: h, Vars: source.Vars, ReadFile: source.ReadFile, AllowUnknownVars: true, AllowUnsetVars: partly, TraceUses: b.traceUses})
	loaded, err := load(source, loader)
	b.undeclared = slices.DeleteFunc(b.undeclared, func(v lang.Var) bool { return err != nil || loader.Declares(v.Name) })
	return loaded, err
}

func (b *batch) finish() error {
	if len(b.undeclared) > 0 {
		return fmt.Errorf("no policy declares the variable %q", b.undeclared[0].Name)
	}
	return nil
}
