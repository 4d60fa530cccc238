package lang

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func (r *profileReader) readEntry(p jsonPart) {
	var action profileAction
	var name string
	var names []string
	var args []json.RawMessage
	var includes, excludes json.RawMessage
	if !r.object(p, jsonFields{
		"name": &name, "names": &names, "action": &action.name, "errnoRet": &action.errnoRet, "errno": &action.errno,
		"args": &args, "includes": &includes, "excludes": &excludes, "comment": nil,
	}) {
		return
	}
	if name != "" {
		names = append(names, name)
	}
	rule := r.rule(action, p.word("action"))
	arches := r.arches(p, includes, excludes, rule.Action.Blocks())
	alternatives := r.alternatives(p, args, rule.Action.Blocks())
	for _, name := range names {
		if len(arches) == 0 {
			break
		}
		rule.Name, rule.At = name, p.word(name)
		r.spend(rule.At, callSteps+len(p.text)/1024)
		r.countEntries(rule.At, len(alternatives)+len(args))
		if len(arches) == 1 {
			rule.Arch = arches[0]
		}
		if !syscalls.IsCall(name) {
			r.unknownCall(rule)
			continue
		}
		for _, rule.Args = range alternatives {
			r.Rules = append(r.Rules, rule)
		}
	}
}

// unknownCall skips a name as runtimes do, unless that would leave open what the entry means to close.
func (r *profileReader) unknownCall(rule sysrule.Rule) {
	if syscalls.IsForeign(rule.Name) {
		return
	}
	problem := diag.Errorf(rule.At, "%q is not a known system call", rule.Name)
	if rule.Action.Blocks() && !r.Default.Action.Blocks() {
		r.suggest(problem, rule.Name, syscalls.Names())
		return
	}
	problem.Level, problem.Detail = diag.Warning, "the entry is skipped"
	r.warnings.Add(problem)
}

// oldestKernel is the first Linux, 4.14, that has every action of a filter. The kernel is not known
// when a filter is built, so an entry that allows must apply to all since, and one that blocks to any.
var oldestKernel = []int{4, 14}

// profileFilter is an entry's includes or excludes.
type profileFilter struct {
	caps, arches []string
	minKernel    string
}

// arches returns the architectures on which an entry applies.
func (r *profileReader) arches(entry jsonPart, includesText, excludesText []byte, blocks bool) []host.Arch {
	read := func(text []byte) (f profileFilter, recentKernel bool) {
		if text == nil {
			return f, false
		}
		r.object(entry.find(text), jsonFields{"caps": &f.caps, "arches": &f.arches, "minKernel": &f.minKernel})
		version := []int{0, 0}
		if _, err := fmt.Sscanf(cmp.Or(f.minKernel, "0.0"), "%d.%d", &version[0], &version[1]); err != nil {
			r.report(diag.Errorf(entry.word(f.minKernel), `minKernel must be a version such as "5.4"`))
		}
		return f, slices.Compare(version, oldestKernel) > 0
	}
	includes, includesRecent := read(includesText)
	excludes, excludesRecent := read(excludesText)
	if len(includes.caps) > 0 || excludes.minKernel != "" && !excludesRecent {
		return nil
	}
	if (includesRecent || excludesRecent) && !blocks {
		r.warnings.Add(diag.Warningf(entry.word("minKernel"), "the entry is skipped, because the kernel's version is not known when the filter is built").
			WithHint("to allow its calls on every kernel, list them under allow"))
		return nil
	}
	return slices.DeleteFunc([]host.Arch{host.AMD64, host.ARM64}, func(arch host.Arch) bool {
		return slices.Contains(excludes.arches, string(arch)) || len(includes.arches) > 0 && !slices.Contains(includes.arches, string(arch))
	})
}

// alternatives returns an entry's conditions, as lists of which any one must be true in full.
func (r *profileReader) alternatives(entry jsonPart, args []json.RawMessage, blocks bool) [][]sysrule.ArgCondition {
	var all []sysrule.ArgCondition
	var each [][]sysrule.ArgCondition
	indexes, onlyEquals := map[int]bool{}, true
	for _, text := range args {
		r.spend(diag.Range{File: entry.file}, callSteps+len(entry.text)/1024)
		c := r.condition(entry.find(text))
		all, each = append(all, c), append(each, []sysrule.ArgCondition{c})
		indexes[c.Index], onlyEquals = true, onlyEquals && c.Equals != "" && c.Mask == ""
	}
	// Runtimes join an entry's conditions with "or" as soon as two are on one argument.
	if len(indexes) == len(all) {
		return [][]sysrule.ArgCondition{all}
	} else if onlyEquals && len(indexes) == 1 {
		return each
	}
	r.warnings.Add(diag.Warningf(entry.word("args"), "two conditions are on one argument, so runtimes match the entry when any condition is true").
		WithHint(`cordonc takes the stricter of "any" and "all"; a call block says exactly which`))
	if blocks {
		return each
	}
	return [][]sysrule.ArgCondition{all}
}

func (r *profileReader) condition(p jsonPart) sysrule.ArgCondition {
	var value, valueTwo uint64
	var op string
	c := sysrule.ArgCondition{At: p.at()}
	decoded := r.object(p, jsonFields{"index": &c.Index, "value": &value, "valueTwo": &valueTwo, "op": &op, "comment": nil})
	switch {
	case op == "SCMP_CMP_EQ" || !decoded:
		c.Equals = decimal(value)
	case op == "SCMP_CMP_NE":
		c.NotEquals = decimal(value)
	case op == "SCMP_CMP_GE":
		c.Min = decimal(value)
	case op == "SCMP_CMP_GT":
		c.Min, c.NotEquals = decimal(value), decimal(value)
	case op == "SCMP_CMP_LE":
		c.Max = decimal(value)
	case op == "SCMP_CMP_LT":
		c.Max, c.NotEquals = decimal(value), decimal(value)
	case op == "SCMP_CMP_MASKED_EQ":
		c.Mask, c.Equals = decimal(value), decimal(valueTwo&value)
	default:
		c.Min = "0"
		r.report(diag.Errorf(p.word("op"), "%q is not a seccomp comparison", op).WithHint("the choices are SCMP_CMP_ and EQ, NE, LT, LE, GT, GE or MASKED_EQ"))
	}
	return c
}
