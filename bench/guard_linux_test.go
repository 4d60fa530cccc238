package bench

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const guardPolicy = `code "elixir" { sets = ["pure"] }` + "\n" + `code "javascript" {}`

// talk starts a program that answers each line with one, and returns a function that times an exchange.
func talk(b *testing.B, dir string, args ...string) func(line, want string) time.Duration {
	b.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Skip(err)
	}
	b.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	answers := bufio.NewReader(out)
	return func(line, want string) time.Duration {
		start := time.Now()
		_, _ = io.WriteString(in, line+"\n")
		answer, err := answers.ReadString('\n')
		took := time.Since(start)
		if strings.TrimSpace(answer) != want {
			b.Fatalf("%s answered %q, %v", args[0], answer, err)
		}
		return took
	}
}

// duel takes turns between the guard and a peer, and reports their median times.
func duel(b *testing.B, peer string, unit time.Duration, ours, theirs func(round int) time.Duration) {
	ours(0)
	theirs(0)
	var times [2][]time.Duration
	for round := 1; b.Loop(); round++ {
		times[0], times[1] = append(times[0], ours(round)), append(times[1], theirs(round))
	}
	name := strings.TrimPrefix(unit.String(), "1")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(median(times[0]))/float64(unit), "cordonc-"+name)
	b.ReportMetric(float64(median(times[1]))/float64(unit), peer+"-"+name)
	b.ReportMetric(float64(median(times[0]))/float64(median(times[1])), "x-"+peer)
}

// BenchmarkGuardWarmCall sets a call through eval --persistent against an echo
// that makes as many hops: a cat that passes the line to a second one and back.
func BenchmarkGuardWarmCall(b *testing.B) {
	for _, c := range []struct{ script, source, call string }{
		{"add.exs", "defmodule Add do def add(a, b), do: a + b end", "Add.add"},
		{"add.js", "function add(a, b) { return a + b; }", "add"},
	} {
		b.Run(c.script, func(b *testing.B) {
			dir, request := b.TempDir(), fmt.Sprintf(`{"call":%q,"args":[1,2]}`, c.call)
			writeTo(b, dir, "policy.hcl", guardPolicy)
			writeTo(b, dir, c.script, c.source)
			guarded, echo := talk(b, dir, binary(b), "eval", "policy.hcl", c.script, "--persistent"), talk(b, dir, "sh", "-c", "cat | cat | cat")
			duel(b, "echo", time.Microsecond,
				func(int) time.Duration { return guarded(request, `{"result":3}`) },
				func(int) time.Duration { return echo(request, request) })
		})
	}
}

// BenchmarkGuardNewElixirScript sets a script that a warm worker has not seen against Code.eval_string.
func BenchmarkGuardNewElixirScript(b *testing.B) {
	dir := b.TempDir()
	writeTo(b, dir, "policy.hcl", guardPolicy)
	guarded := talk(b, dir, binary(b), "eval", "policy.hcl", "--persistent", "--language", "elixir")
	plain := talk(b, dir, "elixir", "-e", `for line <- IO.stream(), do: IO.puts(elem(Code.eval_string(line), 0))`)
	script := func(n int) string {
		return fmt.Sprintf(`defmodule Words%d do def count(text), do: text |> String.split() |> Enum.map(&key/1) |> Enum.frequencies(); `+
			`defp key(word) when byte_size(word) > 3, do: String.downcase(word); defp key(word), do: word end; map_size(Words%[1]d.count("a b a"))`, n)
	}
	duel(b, "elixir", time.Millisecond,
		func(n int) time.Duration { return guarded(`{"source":`+strconv.Quote(script(n))+"}", `{"result":2}`) },
		func(n int) time.Duration { return plain(script(n), "2") })
}

// BenchmarkGuardFirstResult sets a whole eval against the language's own runtime under cordonc run.
func BenchmarkGuardFirstResult(b *testing.B) {
	dir := b.TempDir()
	writeTo(b, dir, "policy.hcl", guardPolicy)
	for _, c := range []struct{ runtime, script, source string }{{"node", "hello.js", "console.log(1 + 2)"}, {"elixir", "hello.exs", "1 + 2"}} {
		b.Run(c.script, func(b *testing.B) {
			writeTo(b, dir, c.script, c.source)
			race(b, dir,
				contender{name: "eval", args: []string{binary(b), "eval", "policy.hcl", c.script}},
				contender{name: c.runtime, args: []string{binary(b), "run", "--ro", ".", "--", c.runtime, c.script}})
		})
	}
}
