defmodule Cordonc.Worker do
  # Speaks the protocol of package wire. Each request runs in a process of its own.
  #
  # Scripts keep the names that they give their modules, so two can use the same
  # one. Each script or session is a unit with an id; :owners says whose code is
  # loaded under a name, and a unit's modules are put back before it runs.
  alias Cordonc.{Check, Rules, Runtime}

  @max_scripts 500
  @max_modules 2000

  def main(port, setup) do
    :logger.remove_handler(:default)
    :erlang.system_flag(:backtrace_depth, 32)
    Process.group_leader(self(), device(port, :user, ?o))
    device(port, :standard_error, ?e)
    for table <- [:scripts, :sessions, :owners], do: :ets.new(table, [:named_table, :public])
    reply(port, prepare(setup))
    serve(port)
  end

  defp prepare(setup) do
    excepted = setup["Excepted"] || []
    helpers = (setup["Helpers"] || []) |> Enum.with_index(length(excepted)) |> Enum.flat_map(&compile_helper/1)
    excepted |> Enum.with_index() |> Enum.each(&require_function/1)
    Rules.install(setup["Answers"] || [], helpers)
    File.cd!(setup["Dir"])

    # Elixir 1.14 reads a variable that is not bound as a call, such as self() or binding().
    bare = for {name, 0} <- Kernel.__info__(:functions) ++ Kernel.__info__(:macros), name != :.., do: {name, 0}
    {env, _} = Code.eval_quoted({:__block__, [], [{:import, [], [Kernel, [except: bare]]}, {:__ENV__, [], nil}]})
    :persistent_term.put(__MODULE__, env)
    {?V, ["null"]}
  catch
    {:entry, index, message} -> {?R, [to_string(index), "", "", message]}
  end

  defp compile_helper({%{"Name" => name, "Text" => text}, index}) do
    Keyword.keys(Code.compile_string(text, name))
  rescue
    error -> throw({:entry, index, "cannot compile the helper: " <> Exception.message(error)})
  end

  # A misspelt exception would leave open what it was meant to close.
  defp require_function({entry, index}) do
    {module, name, arity} = Rules.key(entry)

    if module == Kernel and Check.syntax?(name, arity),
      do: throw({:entry, index, "#{name} is part of the syntax here, and cannot be taken away"})

    exports =
      if Code.ensure_loaded?(module),
        do: module.module_info(:exports) ++ if(function_exported?(module, :__info__, 1), do: module.__info__(:macros), else: []),
        else: []

    unless Enum.any?(exports, fn {known, count} -> known == name and arity in [nil, count] end),
      do: throw({:entry, index, "#{inspect(module)} has no function #{name}#{arity && "/#{arity}"}"})
  end

  defp serve(port) do
    receive do
      {^port, {:data, <<?E, data::binary>>}} ->
        fields = for <<size::32, field::binary-size(size) <- data>>, do: field

        {_, monitor} =
          spawn_monitor(fn ->
            reply(port, answer(fields))
            exit(:answered)
          end)

        receive do
          {:DOWN, ^monitor, _, _, :answered} -> :ok
          {:DOWN, ^monitor, _, _, reason} -> reply(port, {?X, ["", "", "", "(exit) " <> inspect(reason)]})
        end

      {^port, :eof} ->
        System.halt(0)
    end

    serve(port)
  end

  defp reply(port, {kind, fields}) do
    # Atoms are never freed, and running out of them would end some later request.
    if :erlang.system_info(:atom_count) * 2 > :erlang.system_info(:atom_limit) or :ets.info(:owners, :size) > @max_modules,
      do: send_frame(port, ?s, [])

    send_frame(port, kind, fields)
  end

  defp send_frame(port, kind, fields) do
    Port.command(port, [kind | Enum.map(fields, &[<<IO.iodata_length(&1)::32>>, &1])])
  end

  defp answer([file, source, call, arguments, session, wanted, keys]) do
    {value, unit} =
      cond do
        session != "" -> keep(:sessions, session, evaluate(file, source, lookup(:sessions, session) || new_unit()))
        call == "" -> evaluate(file, source, new_unit())
        unit = lookup(:scripts, {file, source}) -> {nil, restore(unit)}
        true -> keep(:scripts, {file, source}, evaluate(file, source, new_unit()))
      end

    arguments = :erlang.binary_to_term(arguments)
    value = if call == "", do: value, else: invoke(unit, call, if(keys == "", do: arguments, else: atom_keys(arguments)))
    {?V, [if(wanted == "", do: "null", else: Runtime.json(value))]}
  catch
    kind, reason -> failure(kind, reason, __STACKTRACE__, file)
  end

  defp atom_keys(list) when is_list(list), do: Enum.map(list, &atom_keys/1)
  defp atom_keys(%{} = map), do: Map.new(map, fn {key, value} -> {atom_key(key), atom_keys(value)} end)
  defp atom_keys(other), do: other

  # Data may fill only an eighth of the atom table. The script is loaded by now, so the atoms that it names exist.
  # A module's name stays a string, since the script could otherwise forge a struct with it.
  defp atom_key(key) do
    room? = :erlang.system_info(:atom_count) * 8 < :erlang.system_info(:atom_limit)
    atom = if room?, do: String.to_atom(key), else: String.to_existing_atom(key)
    if Rules.names_module?(atom), do: key, else: atom
  catch
    :error, reason when reason in [:badarg, :system_limit] -> key
  end

  defp new_unit, do: %{id: make_ref(), modules: %{}, bindings: []}

  defp lookup(table, key) do
    case :ets.lookup(table, key) do
      [{_, unit}] -> unit
      [] -> nil
    end
  end

  defp keep(table, key, {value, unit}) do
    if table == :scripts and :ets.info(table, :size) >= @max_scripts, do: :ets.delete_all_objects(table)
    :ets.insert(table, {key, if(table == :scripts, do: %{unit | bindings: []}, else: unit)})
    {value, unit}
  end

  defp evaluate(file, source, unit) do
    {checked, declared} = check(file, source, Map.keys(unit.modules))
    restore(unit)

    # Until the script has defined a module, its name must not lead to another script's.
    for module <- declared do
      if lookup(:owners, module) not in [nil, unit.id], do: unload(module)
      :ets.insert(:owners, {module, :unfinished})
    end

    {value, bindings} = Code.eval_quoted(checked, unit.bindings, %{:persistent_term.get(__MODULE__) | file: Path.basename(file)})
    :ets.insert(:owners, Enum.map(declared, &{&1, unit.id}))
    {value, %{unit | bindings: bindings, modules: Map.merge(unit.modules, Process.get(:defined, %{}))}}
  end

  defp check(file, source, known) do
    Check.script(Code.string_to_quoted!(source, file: Path.basename(file), columns: true), known)
  rescue
    error ->
      position = [line: Map.get(error, :line), column: Map.get(error, :column)]
      exit({__MODULE__, position, Map.get(error, :description) || Exception.message(error), ""})
  catch
    {:refused, position, message, hint} -> exit({__MODULE__, position, message, hint})
  end

  defp restore(unit) do
    for {module, binary} <- unit.modules, lookup(:owners, module) != unit.id do
      unload(module)
      {:module, _} = :code.load_binary(module, ~c"script", binary)
      :ets.insert(:owners, {module, unit.id})
    end

    unit
  end

  defp unload(module) do
    :code.purge(module)
    :code.delete(module)
  end

  defp invoke(unit, call, arguments) do
    Runtime.at(nil)
    {path, [function]} = call |> :binary.split(".", [:global]) |> Enum.split(-1)
    wanted = Enum.join(["Elixir" | path], ".")
    module = Enum.find(Map.keys(unit.modules), &(Atom.to_string(&1) == wanted))
    name = module && byte_size(function) < 256 && String.to_atom(function)

    if name && function_exported?(module, name, length(arguments)) && !Rules.internal?(name),
      do: apply(module, name, arguments),
      else: exit({__MODULE__, [], "the script has no public function #{call}/#{length(arguments)}", ""})
  end

  defp failure(:exit, {__MODULE__, position, message, hint}, _, file),
    do: {?R, [file, to_string(position[:line]), to_string(position[:column]), message, hint]}

  defp failure(:throw, {Runtime, line, message}, _, file), do: {?R, [file, to_string(line), "", message]}

  defp failure(:error, %CompileError{line: line, description: message}, _, file) when is_integer(line) and is_binary(message),
    do: {?X, [file, to_string(line), "", "(CompileError) " <> message]}

  defp failure(:error, reason, stack, file) do
    error = Exception.normalize(:error, reason, stack)
    {?X, [file, line(stack, file), "", "(#{inspect(error.__struct__)}) " <> Exception.message(error)]}
  end

  # Exception.format_exit would take part of the reason for a stack trace, and call a function that it names.
  defp failure(kind, reason, stack, file), do: {?X, [file, line(stack, file), "", "(#{kind}) " <> inspect(reason)]}

  defp line(stack, file) do
    Enum.find_value(stack, to_string(Process.get(:line)), fn {_, _, _, place} ->
      Path.basename(to_string(place[:file])) == Path.basename(file) && to_string(place[:line])
    end)
  end

  # Takes the place of a standard device, so that what is printed goes in frames.
  defp device(port, name, kind) do
    if Process.whereis(name), do: Process.unregister(name)
    pid = spawn_link(fn -> print(port, kind) end)
    Process.register(pid, name)
    pid
  end

  defp print(port, kind) do
    receive do
      {:io_request, from, tag, request} -> send(from, {:io_reply, tag, io(request, port, kind)})
      _ -> :ok
    end

    print(port, kind)
  end

  defp io(request, port, kind) do
    case request do
      {:put_chars, :latin1, bytes} -> send_frame(port, kind, [bytes]) && :ok
      {:put_chars, _, text} -> send_frame(port, kind, [IO.chardata_to_string(text)]) && :ok
      {:put_chars, _, :io_lib, :format, [format, values]} -> io({:put_chars, :unicode, :io_lib.format(format, values)}, port, kind)
      :getopts -> [binary: true, encoding: :unicode]
      read when elem(read, 0) in [:get_line, :get_chars, :get_until] -> :eof
      _ -> {:error, :request}
    end
  rescue
    _ -> {:error, :put_chars}
  end
end
