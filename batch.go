package cordonc

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Batch returns the source for work on many policies at one time. Its copies, whatever their files, look
// for settings, compile rules and load the baseline only once between them. So they miss later changes
// to the disk, and a long-lived program should not keep one.
func (s Source) Batch() Source {
	s.common = newCommon()
	return s
}

// common is what is worked out once for all the policies of a batch, or else for one. It is safe for concurrent use.
type common struct {
	finder    config.Finder
	baselines memo.Map[baselineKey, policy.Policy]
	// linters is nil outside a batch.
	linters *linters
}

func newCommon() *common { return &common{linters: new(linters)} }

// baselineKey has all that the baseline is worked out from.
type baselineKey struct {
	system         host.OS
	files          host.FS
	local, network bool
}

func (c *common) baseline(h host.Host, network bool) (policy.Policy, error) {
	load := func() (policy.Policy, error) { return lang.NewLoader(lang.Options{Host: h}).Baseline(network) }
	if !reflect.ValueOf(h.Files).Comparable() {
		return load() // A caller's own file system may be no key of a map.
	}
	return c.baselines.Get(baselineKey{h.OS, h.Files, h.Local, network}, load)
}

// batch loads several policies for this machine. They share the variables of the
// command line, each of which only one of them has to declare. It is safe for concurrent use.
type batch struct {
	*common
	local     host.Host
	traceUses bool

	mutex      sync.Mutex
	undeclared []lang.Var
}

func newBatch(vars ...[]lang.Var) (*batch, error) {
	local, err := host.Local()
	local.Files = policy.Snapshot(local.Files)
	return &batch{common: newCommon(), local: local, undeclared: slices.Concat(vars...)}, err
}

// load leaves out what depends on an unset variable if partly is true, and otherwise refuses it.
func (b *batch) load(source Source, partly bool) (*Loaded, error) {
	h, err := analysisHost(b.local, source)
	if err != nil {
		return nil, err
	}
	loader := lang.NewLoader(lang.Options{Host: h, Vars: source.Vars, ReadFile: source.ReadFile, EvalSymlinks: source.evalSymlinks, AllowUnknownVars: true, AllowUnsetVars: partly, TraceUses: b.traceUses})
	source.common = b.common
	loaded, err := load(source, loader)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.undeclared = slices.DeleteFunc(b.undeclared, func(v lang.Var) bool { return err != nil || loader.Declares(v.Name) })
	return loaded, err
}

func (b *batch) finish() error {
	if len(b.undeclared) > 0 {
		return fmt.Errorf("no policy declares the variable %q", b.undeclared[0].Name)
	}
	return nil
}
