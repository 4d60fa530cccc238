package policy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
)

func functions(texts ...string) (list []elixirrule.Functions) {
	for _, text := range texts {
		list = append(list, elixirrule.Functions{Call: elixirlist.ParseCall(text)})
	}
	return list
}

func TestTaintDecides(t *testing.T) {
	for _, c := range []struct {
		code ElixirCode
		call string
		want Verdict
	}{
		{ElixirCode{Allow: functions("String")}, "String.reverse/1", Allow},
		{ElixirCode{Allow: functions("String")}, "String.to_atom/1", Deny},
		{ElixirCode{Allow: functions("String.to_atom")}, "String.to_atom/1", Allow},
		{ElixirCode{Allow: functions("String.to_atom"), MaxTaint: Limit[elixirrule.Taint]{Value: elixirrule.IO}}, "String.to_atom/1", Deny},
		{ElixirCode{Allow: functions("String"), MaxTaint: Limit[elixirrule.Taint]{Value: elixirrule.System}}, "String.to_atom/1", Allow},
		{ElixirCode{Allow: functions("Unrated")}, "Unrated.f/0", Deny},
		{ElixirCode{Allow: functions("File"), MaxTaint: Limit[elixirrule.Taint]{Value: elixirrule.Pure}}, "File.read/1", Deny},
		{ElixirCode{Allow: functions("File")}, "File.Stat.from_record/1", Deny},
		{ElixirCode{Allow: functions("File.rm!/1"), Except: functions("File.rm/1")}, "File.rm!/1", Deny},
		{ElixirCode{Sets: []diag.Name{{Text: "pure"}}, MaxTaint: Limit[elixirrule.Taint]{Value: elixirrule.System}}, "Kernel.apply/3", Deny},
		{ElixirCode{Sets: []diag.Name{{Text: "pure"}}}, "Stream.timer/1", Deny},
		{ElixirCode{Sets: []diag.Name{{Text: "pure"}}}, "URI.default_port/1", Allow},
		{ElixirCode{Sets: []diag.Name{{Text: "pure"}}}, "URI.default_port/2", Deny},
	} {
		if got := c.code.Allowlist().Decide(elixirlist.ParseCall(c.call)); got.Allowed != (c.want == Allow) {
			t.Errorf("%v under %+v: %v, because %v", c.call, c.code, got.Allowed, got.Reason)
		}
	}
}

var someCalls = []string{
	"String.reverse/1", "String.to_atom/1", "String.other/1", "File.rm/1", "File.rm!/1", "File.rm/2", "File.cd/1", "File.read/1",
	"URI.default_port/1", "URI.default_port/2", "IO.puts/1", "IO.puts/2", ":os.cmd/1", ":os.type/0", "Kernel.apply/3", "Kernel.abs/1",
}

func anyElixirCode(t *rapid.T) Policy {
	entry := rapid.SampledFrom(append([]string{"String", "File", "URI", "IO", ":os", "Kernel", "File.rm", "URI.default_port", "IO.puts"}, someCalls...))
	code := ElixirCode{
		Block:    Switch{Set: true, On: true},
		Allow:    functions(rapid.SliceOfN(entry, 0, 3).Draw(t, "allow")...),
		Except:   slices.DeleteFunc(functions(rapid.SliceOfN(entry, 0, 2).Draw(t, "except")...), func(f elixirrule.Functions) bool { return f.Name == "" }),
		MaxTaint: Limit[elixirrule.Taint]{Value: elixirrule.Taint(rapid.IntRange(0, 3).Draw(t, "taint"))},
	}
	for _, set := range rapid.SliceOfN(rapid.SampledFrom(elixirlist.BuiltinSets()), 0, 2).Draw(t, "sets") {
		code.Sets = append(code.Sets, diag.Name{Text: set})
	}
	return Policy{Code: Code{Elixir: code}}
}

// The guard looks calls up in the cases, and diff compares them.
func TestCasesStandForEveryCall(t *testing.T) {
	generator := rapid.Custom(anyElixirCode)
	var before *Resolved
	for seed := range 300 {
		r, problems := Resolve(generator.Example(seed), host.Reference(host.Linux, host.AMD64), ResolveOptions{Search: SearchNothing})
		if problems != nil {
			t.Fatal(problems)
		}
		cases, wider := r.Policy.Code.Elixir.Allowlist().Cases(), false
		for _, text := range someCalls {
			call, looked := elixirlist.ParseCall(text), Deny
			for _, closer := range []elixirrule.Call{elixirlist.LocalCall(call.Module, ""), elixirlist.LocalCall(call.Module, call.Name), call} {
				if slices.Contains(cases, closer) {
					looked = r.Decide(Call(closer)).Verdict
				}
			}
			if want := r.Decide(Call(call)).Verdict; looked != want {
				t.Fatalf("seed %d: the cases say %s for %s, and Decide says %s", seed, looked, call, want)
			}
			wider = wider || before != nil && looked > before.Decide(Call(call)).Verdict
		}
		if wider && !slices.ContainsFunc(Diff(before, r), func(c Change) bool { return c.Direction == Wider }) {
			t.Fatalf("seed %d: diff misses a call that is now allowed", seed)
		}
		before = r
	}
}
