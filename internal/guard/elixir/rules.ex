defmodule Cordonc.Rules do
  # Says which functions a script may call, and which modules it may name.
  #
  # Library code calls into modules that it is given as data: a sorter, a calendar,
  # the name in a struct. A script that could name File.Stream could forge one and
  # have Enum read any file. So a module's name is a capability, and a script gets
  # only those through which nothing forbidden can be reached.

  @inert [Calendar.ISO, Date, DateTime, Date.Range, MapSet, NaiveDateTime, Range, Regex, Time, URI, Version] ++
           [ArgumentError, ArithmeticError, BadArityError, BadBooleanError, BadFunctionError, BadMapError] ++
           [CaseClauseError, CondClauseError, Enum.EmptyError, Enum.OutOfBoundsError, ErlangError, File.Error] ++
           [File.Stat, FunctionClauseError, KeyError, MatchError, Protocol.UndefinedError, Regex.CompileError] ++
           [RuntimeError, TryClauseError, UndefinedFunctionError, UnicodeConversionError, WithClauseError]

  def install(answers, helpers) do
    installed =
      for dir <- :code.get_path(), {:ok, files} <- [File.ls(dir)], "Elixir." <> name <- files, do: name

    table = Map.new(answers, &{key(&1), verdict(&1, installed, helpers)})
    narrowed = for {{module, _, _}, {false, _, _}} <- table, do: module
    whole = for {{module, nil, nil}, {true, _, _}} <- table, module not in narrowed, do: module
    excepted = for {{module, _, _}, {_, true, _}} <- table, do: module

    taken = ["Elixir", "Cordonc"] ++ installed ++ Enum.map(helpers, &inspect/1)

    :persistent_term.put(__MODULE__, %{
      table: table,
      helpers: helpers,
      callable: MapSet.new(helpers ++ for({{module, _, _}, {true, _, _}} <- table, do: module)),
      values: MapSet.new(@inert ++ whole ++ Enum.reject(helpers, &(&1 in excepted))),
      taken: MapSet.new(taken, &hd(String.split(&1, ".")))
    })

    if helpers == [], do: empty_streams()
  end

  # Any script can define a module under a name that is free, so allowing it would let others call that.
  defp verdict(%{"Module" => name} = answer, installed, helpers) do
    if not answer["Allowed"] or String.starts_with?(name, ":") or "#{name}.beam" in installed or module(name) in helpers,
      do: {answer["Allowed"], answer["Excepted"], answer["Reason"]},
      else: {false, false, "the policy allows it, but #{name} is not installed"}
  end

  # Should a script come by one of these names after all, the struct has no code behind it.
  defp empty_streams do
    for {stream, module, makers} <- [{File.Stream, File, [:stream!]}, {IO.Stream, IO, [:stream, :binstream]}, {GenEvent.Stream, GenEvent, [:stream]}],
        Enum.all?(for maker <- makers, arity <- 0..4, do: call(module, maker, arity) != :ok),
        protocol <- [Enumerable, Collectable] do
      {:ok, name, binary} = :compile.forms([{:attribute, 1, :module, Module.concat(protocol, stream)}], [:no_copt, :no_ssa_opt, :no_bool_opt])
      {:module, _} = :code.load_binary(name, ~c"cordonc", binary)
    end
  end

  def key(%{"Module" => module, "Name" => name, "Arity" => arity}) do
    {module(module), if(name != "", do: String.to_atom(name)), if(arity >= 0, do: arity)}
  end

  defp module(":" <> name), do: String.to_atom(name)
  defp module(name), do: String.to_atom("Elixir." <> name)

  # Returns :ok, or why not.
  def call(module, name, arity) do
    %{table: table, helpers: helpers} = :persistent_term.get(__MODULE__)

    {allowed, excepted, reason} =
      table[{module, name, arity}] || table[{module, name, nil}] || table[{module, nil, nil}] ||
        {false, false, "no set or allow block covers it"}

    if allowed or (module in helpers and not excepted), do: :ok, else: reason
  end

  # What the compiler adds to a module gives away the names of other modules.
  def internal?(name) do
    name == :module_info or String.starts_with?(Atom.to_string(name), ["__", "MACRO-"])
  end

  def callable?(module), do: MapSet.member?(:persistent_term.get(__MODULE__).callable, module)
  def value?(module), do: MapSet.member?(:persistent_term.get(__MODULE__).values, module)

  # A protocol finds its code by joining names, so :"File.Stream" is as good as File.Stream.
  def names_module?(atom) do
    case Atom.to_string(atom) do
      <<first, rest::binary>> when first in ?A..?Z -> String.contains?(rest, ".")
      <<?., second, _::binary>> -> second in ?A..?Z
      _ -> false
    end
  end

  # A script's module under an installed one could replace it, or implement a protocol for every script.
  def taken?(module) do
    MapSet.member?(:persistent_term.get(__MODULE__).taken, hd(Module.split(module)))
  end
end
