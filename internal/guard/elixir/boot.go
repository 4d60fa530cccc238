package elixir

import (
	_ "embed" // for the guard's source
	"slices"
	"strings"

	"github.com/cordonc/cordonc/policy"
)

var (
	//go:embed boot.exs
	bootSource string
	//go:embed rules.ex
	rulesSource string
	//go:embed check.ex
	checkSource string
	//go:embed runtime.ex
	runtimeSource string
	//go:embed worker.ex
	workerSource string
)

// emulator leaves standard input to the guard, runs no .erlang file, leaves no
// crash dump, and does not spin while it waits, which would count as cpu_time.
const emulator = "-noinput -boot no_dot_erlang -env ERL_CRASH_DUMP_SECONDS 0 +fnu +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none"

// startModules are the larger modules that Elixir's start and the guard's compilation use. The list only
// saves time: Erlang skips a name that its version lacks, and loads any other module at its first use.
const startModules = `
	elixir_parser elixir_tokenizer elixir_interpolation elixir_expand elixir_dispatch elixir_rewrite elixir_quote
	elixir_clauses elixir_bitstring elixir_map elixir_fn elixir_import elixir_def elixir_module elixir_compiler
	elixir_erl elixir_erl_pass elixir_erl_for elixir_erl_try elixir_erl_compiler elixir_utils elixir_aliases

	Elixir.Access Elixir.Application Elixir.Code Elixir.Enum Elixir.File Elixir.IO Elixir.Kernel Elixir.Kernel.CLI
	Elixir.Kernel.LexicalTracker Elixir.Kernel.Typespec Elixir.Keyword Elixir.List Elixir.Macro Elixir.Map Elixir.MapSet
	Elixir.Module Elixir.Module.ParallelChecker Elixir.Path Elixir.Process Elixir.Regex Elixir.String
	Elixir.String.Tokenizer Elixir.System

	compile cerl cerl_trees core_lint v3_core v3_kernel sys_core_fold sys_core_alias beam_kernel_to_ssa beam_core_to_ssa
	beam_ssa beam_ssa_bsm beam_ssa_recv beam_ssa_share beam_ssa_throw beam_ssa_pre_codegen beam_ssa_codegen
	beam_validator beam_types beam_call_types beam_jump beam_trim beam_block beam_clean beam_asm beam_dict beam_opcodes

	epp erl_expand_records eval_bits io io_lib re sets sofs string unicode_util`

// preloading has Erlang load startModules on all cores, where it would load them one at a time. The
// options in this variable run before Elixir starts, and those of --erl only afterwards.
func preloading(r *policy.Resolved) []policy.EnvVar {
	const name = "ELIXIR_ERL_OPTIONS"
	if slices.ContainsFunc(r.Environment.Values(r.Host.Env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") }) {
		return nil
	}
	return []policy.EnvVar{{Name: name, Value: "-s code ensure_modules_loaded " + strings.Join(strings.Fields(startModules), " ")}}
}
