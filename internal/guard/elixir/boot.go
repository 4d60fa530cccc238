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

// startModules are the modules that Elixir's start and the guard's compilation use. The list only
// saves time: Erlang skips a name that its version lacks, and loads any other module at its first use.
const startModules = `
	Elixir.Access Elixir.Application Elixir.Code Elixir.CompileError Elixir.Enum Elixir.File Elixir.GenServer Elixir.IO
	Elixir.IO.ANSI Elixir.Kernel Elixir.Kernel.CLI Elixir.Kernel.LexicalTracker Elixir.Kernel.SpecialForms
	Elixir.Kernel.Typespec Elixir.Keyword Elixir.List Elixir.Logger Elixir.Macro Elixir.Macro.Env Elixir.Map
	Elixir.MapSet Elixir.Module Elixir.Module.LocalsTracker Elixir.Module.ParallelChecker Elixir.Path Elixir.Process
	Elixir.Regex Elixir.String Elixir.String.Break Elixir.String.Tokenizer Elixir.Supervisor Elixir.System

	elixir_aliases elixir_bitstring elixir_clauses elixir_compiler elixir_def elixir_dispatch elixir_env elixir_erl
	elixir_erl_clauses elixir_erl_compiler elixir_erl_for elixir_erl_pass elixir_erl_try elixir_erl_var elixir_expand
	elixir_fn elixir_import elixir_interpolation elixir_lexical elixir_locals elixir_map elixir_module elixir_overridable
	elixir_parser elixir_quote elixir_rewrite elixir_tokenizer elixir_utils

	beam_a beam_asm beam_block beam_bounds beam_call_types beam_clean beam_core_to_ssa beam_dict beam_flatten beam_jump
	beam_kernel_to_ssa beam_opcodes beam_ssa beam_ssa_bsm beam_ssa_codegen beam_ssa_pre_codegen beam_ssa_recv
	beam_ssa_share beam_ssa_throw beam_trim beam_types beam_utils beam_validator beam_z cerl cerl_clauses cerl_trees
	compile core_lib core_lint erl_bifs sys_core_alias sys_core_bsm sys_core_fold v3_core v3_kernel

	epp erl_anno erl_bits erl_expand_records erl_internal erl_scan eval_bits io io_lib orddict ordsets otp_internal re
	sets sofs string unicode_util`

// preloading has Erlang load startModules on all cores, where it would load them one at a time. The
// options in this variable run before Elixir starts, and those of --erl only afterwards.
func preloading(r *policy.Resolved) []policy.EnvVar {
	const name = "ELIXIR_ERL_OPTIONS"
	if slices.ContainsFunc(r.Environment.Values(r.Host.Env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") }) {
		return nil
	}
	return []policy.EnvVar{{Name: name, Value: "-s code ensure_modules_loaded " + strings.Join(strings.Fields(startModules), " ")}}
}
