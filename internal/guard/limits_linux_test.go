package guard_test

import (
	"testing"

	"github.com/cordonc/cordonc/internal/guard"
)

func TestLimitsEndAScriptAndNotTheGuard(t *testing.T) {
	t.Parallel()
	const (
		outOfTime   = "limit: the script was ended by its wall_time limit of 300ms"
		outOfRoom   = "limit: the script was ended by its output_size limit of 1.0 KiB"
		outOfMemory = "limit: a process was ended by the memory limit of 200 MiB"
		quick       = `limits { wall_time = "300ms" }`
		small       = "limits {\n output_size = \"1KiB\"\n memory = \"200MiB\"\n}"
		elixirCode  = `code "elixir" { sets = ["pure", "console"] }`
		jsCode      = `code "javascript" {}`
	)
	type step struct{ source, want string }
	for name, c := range map[string]struct {
		language guard.Language
		policy   string
		steps    []step
	}{
		"Elixir time": {inElixir, quick + "\n" + elixirCode, []step{{`Stream.run(Stream.cycle([1]))`, outOfTime}}},
		"Elixir size": {inElixir, small + "\n" + elixirCode, []step{
			{`Enum.each(Stream.cycle(["flood"]), &IO.puts/1)`, outOfRoom},
			// max_heap_size would not see this.
			{`byte_size(String.duplicate("x", 1_000_000_000))`, outOfMemory},
		}},
		"JavaScript time": {inJavaScript, quick + "\n" + jsCode, []step{
			{`for (;;) try { for (;;); } catch (e) {}`, outOfTime},
			// goja cannot interrupt a built-in.
			{`/^(?=(a+)+$)/.test("a".repeat(60) + "!")`, outOfTime},
			{`setInterval(() => {}, 10)`, outOfTime},
			{`1`, "1"},
		}},
		"JavaScript size": {inJavaScript, small + "\n" + jsCode, []step{
			{`for (;;) console.log("flood")`, outOfRoom},
			{`"x".repeat(2000)`, outOfRoom},
			{`const all = []; for (;;) all.push("x".repeat(1 << 24))`, outOfMemory},
			// The count starts again with each request.
			{`console.log("x".repeat(900)); 1`, "1"},
			{`console.log("x".repeat(900)); 2`, "2"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := open(t, c.language, c.policy)
			for _, step := range c.steps {
				got := p.eval(t, step.source)
				if expect(t, got, step.want); got.Replaced != (got.Failure != nil) || len(got.stdout) > 1024 {
					t.Errorf("%s: printed %d bytes, replaced: %v", step.source, len(got.stdout), got.Replaced)
				}
			}
		})
	}
}
