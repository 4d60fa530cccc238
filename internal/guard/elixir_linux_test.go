package guard_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard"
)

func TestElixirWorker(t *testing.T) {
	t.Parallel()
	p := open(t, inElixir, `
		read_write  = ["."]
		working_dir = "."
		code "elixir" {
		  sets    = ["pure", "clock"]
		  helpers = ["./bot.ex"]
		  set "clock" { functions = ["System.os_time/0"] }
		  set "unused" { functions = ["System.get_env"] }
		  allow "File" { except = ["rm_rf/1"] }
		  allow "Enum" { except = ["shuffle"] }
		  allow "IO" {}
		  allow "Bot" { except = ["shut_down/0"] }
		}`,
		"bot.ex", `defmodule Bot do
		  def tag(name), do: String.to_atom(name)
		  def shut_down, do: System.halt()
		  defmacro trick, do: 1
		end`, "note", "text",
		// Erlang would load these from the directory that it starts in, and fail.
		"compile.beam", "planted", "erl_eval.beam", "planted", "beam_asm.beam", "planted")

	t.Run("allowlist", func(t *testing.T) {
		for source, want := range map[string]string{
			`File.read!("note")`:            `"text"`,
			`File.rm_rf("note")`:            "refused: Forbidden function: File.rm_rf/1",
			`File.rm_rf!("note")`:           "refused: Forbidden function: File.rm_rf!/1",
			`File.cd!("/")`:                 "refused: Forbidden function: File.cd!/1",
			`Enum.shuffle([])`:              "refused: Forbidden function: Enum.shuffle/1",
			`Enum.sort([], Enum)`:           "refused: Forbidden module: Enum",
			`System.os_time() > 0`:          "true",
			`System.os_time(:second)`:       "refused: Forbidden function: System.os_time/1",
			`System.get_env("PATH")`:        "refused: Forbidden function: System.get_env/1",
			`Bot.tag("a")`:                  `"a"`,
			`Bot.shut_down()`:               "refused: Forbidden function: Bot.shut_down/0",
			`Bot.trick()`:                   "refused: Forbidden function: Bot.trick/0",
			`defmodule Bot, do: nil`:        "refused: Forbidden module name: Bot",
			`File.write("bot.ex", "")`:      `["error","erofs"]`,
			`File.write("/dev/stdout", "")`: `["error","enxio"]`,
			`IO.gets("")`:                   `"eof"`,
			`make_ref |> inspect`:           "raised: (CompileError)...",
		} {
			expect(t, p.eval(t, source), want)
		}
		if got := p.eval(t, `IO.puts(:user, "a"); IO.binwrite("b"); IO.puts(:stderr, "c")`); got.stdout != "a\nb" {
			t.Errorf("printed %q, and gave %s", got.stdout, got)
		}
	})

	t.Run("JSON", func(t *testing.T) {
		const echo = "defmodule Echo do\n def id(x), do: x\n def kinds(x), do: inspect(x)\n defp hidden, do: 1\n end"
		const value = `{"a":[1,-2.5,"é\n\"\u0001",null,true,[],{}],"big":-123456789012345678901234567890}`
		expect(t, p.call(t, echo, "Echo.id", "["+value+"]"), value)
		expect(t, p.call(t, echo, "Echo.kinds", `[[0, 1.0, 1e2, {"__struct__": "a"}]]`), `"[0, 1.0, 100.0, %{\"__struct__\" => \"a\"}]"`)
		expect(t, p.eval(t, `{:ok, ~D[2024-01-02], MapSet.new([1]), %{1 => <<255>>}, Date}`), `["ok","2024-01-02",[1],{"1":"<<255>>"},"Date"]`)
		for _, name := range []string{"Echo.hidden", "Echo.module_info", "File.cwd", "id"} {
			expect(t, p.call(t, echo, name, "[]"), "refused: the script has no public function...")
		}
	})

	t.Run("cache", func(t *testing.T) {
		version := func(n string) string { return `IO.write("loaded"); defmodule Same do def f, do: ` + n + " end" }
		for i, n := range []string{"1", "2", "1", "1", "2"} {
			got := p.call(t, version(n), "Same.f", "[]")
			if expect(t, got, n); (got.stdout == "loaded") != (i < 2) {
				t.Errorf("call %d printed %q", i, got.stdout)
			}
		}
		expect(t, p.eval(t, "Same.f()"), "refused: Forbidden function: Same.f/0")
		expect(t, p.eval(t, "x = Same.f()\ndefmodule Same do def f, do: 3 end\nx"), "raised: (UndefinedFunctionError)...")
		expect(t, p.call(t, version("2"), "Same.f", "[]"), "2")
	})

	t.Run("lines of errors", func(t *testing.T) {
		for source, want := range map[string]int{
			"x = 1\n{:ok, _} = {:error, x}":                                         2,
			"x = 0\n[div(1, x)]":                                                    2,
			"if true do\n Enum.sum([])\n raise \"no\"\nend":                         3,
			"Enum.map([1], fn x ->\n y = x\n Enum.fetch!([], y)\nend)":              3,
			"f = fn -> Enum.sum([]) end\n1 = f.()":                                  2,
			"defmodule L do\n def f(x) do\n  Enum.fetch!(x, 1)\n end\nend\nL.f([])": 3,
			"defmodule L do\n def f(x), do: x.key\nend\nL.f(%{})":                   2,
		} {
			if got := p.eval(t, source); got.Failure == nil || got.Failure.Cause != guard.Raised || got.Failure.At.Start.Line != want {
				t.Errorf("%s\ngot %s, %+v; want line %d", source, got, got.Failure, want)
			}
		}
		expect(t, p.eval(t, "defmodule L do\n @f &String.upcase/1\n def f(x), do: @f.(x)\nend\nL.f(\"a\")"), `"A"`)
	})

	t.Run("allowed and not installed", func(t *testing.T) {
		expect(t, p.eval(t, "defmodule Decimal do def new(_), do: :private end\nDecimal.new(1)"), `"private"`)
		expect(t, p.eval(t, "Decimal.new(1)"), "refused: Forbidden function: Decimal.new/1")
		expect(t, p.eval(t, "Enum.sort([1, 2], Decimal)"), "refused: Forbidden module: Decimal")
	})

	t.Run("sessions", func(t *testing.T) {
		expect(t, p.session(t, "a", "defmodule Kept do def f, do: 10 end\nx = 1"), "1")
		expect(t, p.session(t, "b", "defmodule Kept do def f, do: 20 end\nx = 2"), "2")
		expect(t, p.session(t, "a", "x = 5; raise \"no\""), "raised: (RuntimeError) no")
		expect(t, p.session(t, "a", "x + Kept.f()"), "11")
		expect(t, p.session(t, "b", "x + Kept.f()"), "22")
		expect(t, p.eval(t, "x"), "raised: (CompileError)...")
	})

	t.Run("forged values", func(t *testing.T) {
		// Were its compiled pattern used, this would match.
		const forged = `r = %{~r/a/ | re_pattern: ~r/b/.re_pattern}; `
		expect(t, p.eval(t, forged+`{"b" =~ r, Regex.match?(r, "b"), Enum.map([r], &Regex.run(&1, "b")), String.split("1b2", r), (&String.match?/2).("b", r)}`),
			`[false,false,[null],["1b2"],false]`)
		// Elixir's own formatter would call the function that this names.
		expect(t, p.eval(t, `exit({1, [{:a, :b, [], [error_info: %{module: :erlang, function: :halt}]}]})`), "raised: (exit) {1, [{:a, :b...")
	})
}

// A script can write any of Erlang's module names, since :file or :user is also an
// ordinary key. Library code that is handed one calls a function with a fixed name.
func TestErlangModulesAsDataReachNothing(t *testing.T) {
	t.Parallel()
	p := open(t, inElixir, `code "elixir" { helpers = ["./audit.ex"] }`, "audit.ex", `
		defmodule Audit do
		  def reachable do
		    %{values: values} = :persistent_term.get(Cordonc.Rules)
		    structs = for m <- [Inspect.Opts, Stream | Enum.to_list(values)], Code.ensure_loaded?(m), function_exported?(m, :__struct__, 0), do: m.__struct__()
		    fields = for struct <- structs, key <- Map.keys(struct), do: {key, 0}
		    callbacks = for m <- [Access, Calendar, Calendar.TimeZoneDatabase, Exception], callback <- m.behaviour_info(:callbacks), do: callback
		    wanted = MapSet.new([compare: 2, __struct__: 1, __protocol__: 1] ++ fields ++ callbacks)
		    files = for app <- [:kernel, :stdlib, :compiler, :elixir], file <- Path.wildcard("#{:code.lib_dir(app)}/ebin/[a-z]*.beam"),
		      do: elem(:beam_lib.chunks(String.to_charlist(file), [:exports]), 1)
		    built_in = for module <- :erlang.pre_loaded(), do: {module, exports: module.module_info(:exports)}
		    for {module, exports: exports} <- files ++ built_in, {name, arity} <- exports, {name, arity} in wanted, do: "#{module}.#{name}/#{arity}"
		  end
		end`)
	var reachable []string
	if got := p.eval(t, "Audit.reachable()"); json.Unmarshal(got.Value, &reachable) != nil || !slices.Contains(reachable, "dict.fetch/2") {
		t.Fatalf("got %s", got)
	}
	harmless := []string{"dict.fetch/2", "orddict.fetch/2", "erl_posix_msg.message/1", "os.type/0", "os.version/0", "re.version/0"}
	if others := slices.DeleteFunc(reachable, func(f string) bool { return slices.Contains(harmless, f) }); len(others) > 0 {
		t.Errorf("a script can reach %v", others)
	}
}

func TestElixirSetupErrors(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		`allow "File" { except = ["rm_fr/1"] }`:  "File has no function rm_fr/1",
		`allow "Kernel" { except = ["unless"] }`: "unless is part of the syntax here, and cannot be taken away",
	} {
		_, err := tryOpen(t, inElixir, "code \"elixir\" {\n"+entry+"\n}")
		if list, ok := errors.AsType[diag.List](err); !ok || list[0].Message != want || list[0].At.Start.Line != 2 {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

// The start of a worker sets two variables of its own.
func TestElixirKeepsThePolicysOptions(t *testing.T) {
	t.Parallel()
	const probe = `defmodule Probe do
	  @compiled_with System.get_env("ERL_COMPILER_OPTIONS")
	  def options, do: {@compiled_with, System.get_env("ELIXIR_ERL_OPTIONS") == "+pc unicode"}
	end`
	for entry, want := range map[string]string{
		``:                      `[null,false]`,
		`unset_env = ["ELIX*"]`: `[null,false]`,
		`env = { ERL_COMPILER_OPTIONS = "inline", ELIXIR_ERL_OPTIONS = "+pc unicode" }`: `["inline",true]`,
	} {
		p := open(t, inElixir, entry+"\n"+`code "elixir" { helpers = ["./probe.ex"] }`, "probe.ex", probe)
		expect(t, p.eval(t, "Probe.options()"), want)
	}
}

// unguarded lets a script run any code at all.
const unguarded = `
	env = { ERL_FLAGS = "+t 100000" }
	code "elixir" {
	  sets      = ["pure"]
	  max_taint = "system"
	  allow "Code" {}
	  allow "String" {}
	}`

func TestSandboxHoldsWithoutTheElixirGuard(t *testing.T) {
	t.Parallel()
	server := loopbackServer(t)
	p := open(t, inElixir, `read_only = ["./open"]`+"\n"+`working_dir = "./open"`+unguarded, "open/note", "text", "secret", "text")
	_, port, _ := strings.Cut(server.Listener.Addr().String(), ":")
	for code, want := range map[string]string{
		`File.read("note")`:                                  `["ok","text"]`,
		`File.read("../secret")`:                             `["error","enoent"]`,
		`File.write("note", "")`:                             `["error","erofs"]`,
		`System.cmd("cat", ["note"])`:                        `["text",0]`,
		`elem(System.cmd("cat", ["../secret"]), 1)`:          "1",
		`:gen_tcp.connect({127, 0, 0, 1}, ` + port + `, [])`: `["error","econnrefused"]`,
	} {
		expect(t, p.eval(t, "elem(Code.eval_string(~S|"+code+"|), 0)"), want)
	}
	if text, err := os.ReadFile(filepath.Join(p.dir, "secret")); string(text) != "text" {
		t.Errorf("the control failed: %v", err)
	}

	// No stream is allowed, so even a script that has the name cannot read through one.
	expect(t, p.eval(t, `Enum.to_list(struct(String.to_atom("Elixir.File.Stream"), path: "note", modes: [:raw, :binary], line_or_bytes: :line, raw: true))`), "raised: ...")

	got := p.eval(t, `Enum.each(1..200_000, &String.to_atom("a#{&1}"))`)
	if expect(t, got, "crashed: the worker ended without an answer..."); !got.Replaced {
		t.Error("the worker was not replaced")
	}
	// Half the table is still room enough, but not for whoever comes next.
	if got = p.eval(t, `Enum.each(1..50_000, &String.to_atom("a#{&1}"))`); got.String() != `"ok"` || !got.Replaced {
		t.Errorf("got %s, replaced: %v", got, got.Replaced)
	}
}
