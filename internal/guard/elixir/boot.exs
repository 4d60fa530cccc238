# Reads the guard's source from the first frame, compiles it, and starts it.
:code.del_path(~c".")
options = [docs: false, debug_info: false, ignore_module_conflict: true, infer_signatures: false]
Code.compiler_options(Keyword.take(options, Code.available_compiler_options()))
port = Port.open({:fd, 0, 1}, [:binary, :eof, packet: 4])

setup =
  receive do
    {^port, {:data, <<?S, size::32, setup::binary-size(size)>>}} -> :erlang.binary_to_term(setup)
  end

# Optimising the guard would cost more than it saves. Helpers and scripts get the usual options.
usual = System.get_env("ERL_COMPILER_OPTIONS")
System.put_env("ERL_COMPILER_OPTIONS", "[no_copt,no_ssa_opt,no_bool_opt,no_share_opt,no_bsm_opt,no_recv_opt,no_throw_opt,no_postopt]")

# By the exit the modules are loaded. It skips the check of their types, which could only print warnings.
compilers = Enum.map(setup["Sources"], &spawn_monitor(Code, :eval_string, [&1 <> "exit(:compiled)"]))

Enum.each(compilers, fn {_, monitor} ->
  receive do
    {:DOWN, ^monitor, _, _, reason} -> :compiled = reason
  end
end)

if usual, do: System.put_env("ERL_COMPILER_OPTIONS", usual), else: System.delete_env("ERL_COMPILER_OPTIONS")
Cordonc.Worker.main(port, setup)
