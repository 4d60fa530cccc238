defmodule Cordonc.Check do
  # Rebuilds a script's syntax tree from the forms that are known to be safe, and
  # throws {:refused, position, message, hint} at any other. Only the rebuilt tree
  # is run. Aliases, pipes and captures are resolved here, so that the compiler
  # cannot read a call differently from the way it was checked.
  alias Cordonc.Rules

  @structure ~w({} %{} % <<>> = ^ | <- -> fn case cond for with try __block__)a
  @syntax ~w(+ - * / ** ++ -- <> == != === !== < > <= >= =~ ! && || and or not in .. ..// if unless)a ++
            ~w(sigil_c sigil_C sigil_s sigil_S sigil_w sigil_W)a
  @macros ~w(destructure is_exception is_nil is_non_struct_map is_struct match? raise tap then)a ++
            ~w(to_charlist to_string sigil_r sigil_R sigil_D sigil_N sigil_T sigil_U)a
  @with_path [put_in: 2, update_in: 2, get_and_update_in: 2, pop_in: 1, get_in: 1]
  @segment_types ~w(integer float bits bitstring binary bytes utf8 utf16 utf32 signed unsigned big little native)a
  @unevaluated ~w(spec type typep opaque callback)a
  @annotations ~w(doc moduledoc typedoc impl)a
  @kernel_macros Keyword.keys(Kernel.__info__(:macros))
  @kernel_functions Kernel.__info__(:functions)
  @special Keyword.keys(Kernel.SpecialForms.__info__(:macros))

  # Returns the tree to run and the modules that it defines. It may also call those in `known`.
  def script(tree, known) do
    scope = %{own: [], module: nil, locals: [], aliases: %{}, guard: false, compiled: false, at: [line: 1]}
    defined = declared(tree, scope)
    {:__block__, [], checked} = body(tree, %{scope | own: defined ++ known})
    marks = for statement <- statements(tree), do: runtime(:at, [], [Enum.find_value(Macro.prewalker(statement), &line/1)])
    {{:__block__, [], Enum.concat(Enum.zip_with(marks, checked, &[&1, &2]))}, defined}
  end

  # These are not looked up in the allowlist under their own name and arity.
  def syntax?(name, arity),
    do: name in @syntax or name in [:def, :defp, :defmodule, :defstruct, :defexception] or {name, arity} in @with_path

  defp refuse(scope, message, hint \\ ""), do: throw({:refused, scope.at, message, hint})
  defp at(scope, meta), do: if(meta[:line], do: %{scope | at: meta}, else: scope)
  defp line({_, meta, _}), do: meta[:line]
  defp line(_), do: nil
  defp statements({:__block__, _, list}), do: list
  defp statements(single), do: [single]

  defp declared(tree, scope) do
    for {:defmodule, meta, [name, [do: block]]} <- statements(tree),
        module = new_module(name, at(scope, meta)),
        found <- [module | declared(block, %{scope | module: module})],
        do: found
  end

  defp new_module({:__aliases__, _, [first | _] = parts}, scope) when is_atom(first) do
    module = Module.concat([scope.module | parts])

    if first == :"Elixir" or Rules.taken?(module),
      do: refuse(scope, "Forbidden module name: #{inspect(module)}", "its first part is taken by an installed module"),
      else: module
  end

  defp new_module(_, scope), do: refuse(scope, "Forbidden module name", "write it as an alias, such as MyBot")

  defp body(tree, scope) do
    {checked, _} = Enum.map_reduce(statements(tree), scope, &statement/2)
    {:__block__, [], checked}
  end

  defp statement({:defmodule, meta, [{_, _, [first | _]} = name, [do: block]]}, scope) do
    module = new_module(name, at(scope, meta))
    aliases = if scope.module, do: Map.put(scope.aliases, first, Module.concat(scope.module, first)), else: scope.aliases
    locals = for {kind, _, [head | _]} <- statements(block), kind in [:def, :defp], do: head_name(head)
    checked = body(block, %{scope | module: module, aliases: aliases, locals: locals})
    {runtime(:defined, meta, [{:defmodule, meta, [module, [do: checked]]}]), %{scope | aliases: aliases}}
  end

  defp statement({:alias, meta, [{:__aliases__, _, parts} = target | options]}, scope) do
    here = at(scope, meta)
    module = resolve(target, here)
    unless module in scope.own or Rules.callable?(module), do: value(module, here)

    case options do
      [] -> {nil, put_in(scope.aliases[List.last(parts)], module)}
      [[as: {:__aliases__, _, [short]}]] -> {nil, put_in(scope.aliases[short], module)}
      _ -> refuse(here, "Forbidden form: alias with these options")
    end
  end

  defp statement({kind, meta, [head | blocks]}, %{module: module} = scope) when kind in [:def, :defp] and module != nil do
    inside = %{at(scope, meta) | compiled: true}
    {{kind, meta, [head(head, inside) | expr(blocks, inside)]}, scope}
  end

  defp statement({kind, meta, [fields]}, %{module: module} = scope) when kind in [:defstruct, :defexception] and module != nil do
    {{kind, meta, [expr(fields, at(scope, meta))]}, scope}
  end

  defp statement({:@, meta, [{name, inner, [value]}]}, %{module: module} = scope) when is_atom(name) and module != nil do
    here = at(scope, meta)

    cond do
      name in @unevaluated ->
        {nil, scope}

      name in @annotations ->
        expr(value, here)
        {nil, scope}

      true ->
        {{:@, meta, [{attribute(name, here), inner, [expr(value, here)]}]}, scope}
    end
  end

  defp statement(other, scope), do: {expr(other, scope), scope}

  # The new name means nothing to the compiler, whatever attributes a later version gives a meaning.
  defp attribute(:enforce_keys, _), do: :enforce_keys

  defp attribute(name, scope) do
    if is_map_key(Module.reserved_attributes(), name) or Rules.internal?(name),
      do: refuse(scope, "Forbidden attribute: @#{name}"),
      else: :"script_#{name}"
  end

  defp head_name({:when, _, [call, _]}), do: head_name(call)
  defp head_name({name, _, _}), do: name
  defp head_name(_), do: nil

  defp head({:when, meta, [call, guard]}, scope), do: {:when, meta, [head(call, scope), expr(guard, %{scope | guard: true})]}

  defp head({name, meta, parameters}, scope) when is_atom(name) do
    if Macro.classify_atom(name) != :identifier or name in @special or Rules.internal?(name),
      do: refuse(scope, "Forbidden function name: #{name}")

    {name, meta, parameters && Enum.map(parameters, &parameter(&1, scope))}
  end

  defp head(_, scope), do: refuse(scope, "Forbidden function name", "it must be written out")

  defp parameter({:\\, meta, both}, scope), do: {:\\, meta, expr(both, scope)}
  defp parameter(pattern, scope), do: expr(pattern, scope)

  defp expr(literal, _) when is_number(literal) or is_binary(literal), do: literal
  defp expr(atom, scope) when is_atom(atom), do: if(Rules.names_module?(atom), do: value(atom, scope), else: atom)
  defp expr(list, scope) when is_list(list), do: Enum.map(list, &expr(&1, scope))
  defp expr({left, right}, scope), do: {expr(left, scope), expr(right, scope)}
  defp expr({_, meta, _} = node, scope), do: form(node, at(scope, meta))

  defp value(module, scope) do
    if module in scope.own or Rules.value?(module),
      do: module,
      else: refuse(scope, "Forbidden module: #{inspect(module)}", "as a value, it would let other code call any of its functions")
  end

  defp resolve({:__MODULE__, _, nil}, scope), do: scope.module
  defp resolve({:__aliases__, _, [first | rest]}, scope) when is_atom(first), do: Module.concat([scope.aliases[first] || first | rest])
  defp resolve({:__aliases__, _, [{:__MODULE__, _, nil} | rest]}, scope), do: Module.concat([scope.module | rest])
  defp resolve(atom, _) when is_atom(atom), do: atom
  defp resolve(_, scope), do: refuse(scope, "Forbidden form: a module that is computed", "write the module's name")

  defp module?(target), do: is_atom(target) or match?({kind, _, _} when kind in [:__aliases__, :__MODULE__], target)

  defp form({:__MODULE__, _, nil}, scope), do: scope.module
  defp form({:__aliases__, _, _} = name, scope), do: value(resolve(name, scope), scope)

  defp form({name, _, nil} = variable, scope) when is_atom(name) do
    if Rules.internal?(name), do: refuse(scope, "Forbidden form: #{name}"), else: variable
  end

  defp form({:%{}, meta, pairs}, scope) do
    if List.keymember?(pairs, :__struct__, 0), do: refuse(scope, "Forbidden form: a map with a __struct__ key", "write %Name{}")
    {:%{}, meta, expr(pairs, scope)}
  end

  defp form({name, meta, parts}, scope) when name in @structure, do: {name, meta, expr(parts, scope)}

  defp form({:when, meta, parts}, scope) do
    {patterns, guard} = Enum.split(parts, -1)
    {:when, meta, expr(patterns, scope) ++ expr(guard, %{scope | guard: true})}
  end

  defp form({:"::", meta, [value, type]}, scope), do: {:"::", meta, [expr(value, scope), segment(type, scope)]}
  defp form({:@, meta, [{name, inner, nil}]}, scope) when is_atom(name), do: {:@, meta, [{attribute(name, scope), inner, nil}]}
  defp form({:&, _, [position]} = placeholder, _) when is_integer(position), do: placeholder

  defp form({:&, meta, [{:/, _, [{target, inner, none}, arity]}]}, scope) when none in [nil, []] and arity in 0..255 do
    call = expr({target, Keyword.delete(inner, :no_parens), for(n <- 1..arity//1, do: {:&, meta, [n]})}, scope)
    if arity == 0, do: {:fn, meta, [{:->, meta, [[], call]}]}, else: {:&, meta, [untraced(call)]}
  end

  defp form({:&, meta, [inner]}, scope) do
    # Without a placeholder, the compiler could take a division for name/arity.
    checked = untraced(expr(inner, scope))
    unless Enum.any?(Macro.prewalker(checked), &match?({:&, _, [n]} when is_integer(n), &1)), do: refuse(scope, "Forbidden form: & without &1")
    {:&, meta, [checked]}
  end

  defp form({{:., dot, [function]}, meta, arguments}, scope), do: {{:., dot, [expr(function, scope)]}, meta, expr(arguments, scope)}

  # The parser writes brackets and interpolation as these calls.
  defp form({{:., _, target} = dot, meta, arguments}, scope)
       when {target, length(arguments)} in [{[Access, :get], 2}, {[Kernel, :to_string], 1}, {[List, :to_charlist], 1}],
       do: {dot, meta, expr(arguments, scope)}

  defp form({{:., _, [target, name]}, meta, arguments}, scope) when is_atom(name) do
    # A quoted name can be any atom, and the error for a missing one hands it to the script.
    expr(name, scope)

    cond do
      module?(target) ->
        scope = if is_tuple(target), do: at(scope, elem(target, 1)), else: scope
        remote(resolve(target, scope), name, meta, arguments, scope)

      arguments != [] or !meta[:no_parens] ->
        refuse(scope, "Forbidden call: #{name}/#{length(arguments)} on a module that is computed", "write the module's name")

      # As it stands, target.name is a call if the target turns out to be an atom.
      scope.guard ->
        call(:erlang, :map_get, meta, [name, expr(target, scope)])

      true ->
        traced(runtime(:field, meta, [expr(target, scope), name, scope.at[:line]]), scope)
    end
  end

  defp form({name, meta, arguments}, scope) when is_atom(name) do
    cond do
      name in @special -> refuse(scope, "Forbidden form: #{name}")
      kernel?(name, length(arguments)) -> kernel(name, meta, arguments, scope)
      name in scope.locals and not Rules.internal?(name) -> {name, meta, expr(arguments, scope)}
      name in @kernel_macros -> refuse(scope, "Forbidden macro: #{name}")
      true -> refuse(scope, "Undefined function: #{name}/#{length(arguments)}")
    end
  end

  defp form(_, scope), do: refuse(scope, "Forbidden form: a call whose target is computed")

  defp kernel?(name, arity), do: {name, arity} in @kernel_functions or macro_exported?(Kernel, name, arity)

  defp remote(Kernel, name, meta, arguments, scope) do
    if kernel?(name, length(arguments)),
      do: kernel(name, meta, arguments, scope),
      else: refuse(scope, "Undefined function: Kernel.#{name}/#{length(arguments)}")
  end

  defp remote(module, name, meta, arguments, scope) do
    permit(module, name, length(arguments), scope)
    # In a function an argument is never a tail call, and tracing it would only slow the compiler.
    arguments = Enum.map(expr(arguments, scope), &if(scope.compiled, do: untraced(&1), else: &1))
    checked = call(module, name, meta, with_genuine_regex(module, name, meta, arguments))
    if module in scope.own, do: checked, else: traced(checked, scope)
  end

  # Gives an error in a call the script's line. A stack trace has none for code outside
  # a function, or for a tail call. Calls to the script's own functions stay tail calls.
  defp traced(call, %{guard: true}), do: call
  defp traced(call, %{compiled: true} = scope), do: runtime(:returned, scope.at, [call])
  defp traced(call, scope), do: runtime(:returned, scope.at, [runtime(:at, scope.at, [scope.at[:line]]), call])

  # A capture of a library's function must stay one, or an attribute could not store it.
  defp untraced({{:., _, [Cordonc.Runtime, :returned]}, _, arguments}), do: List.last(arguments)
  defp untraced(other), do: other

  defp permit(module, name, arity, scope) do
    answer =
      cond do
        Rules.internal?(name) -> "it is internal"
        module in scope.own -> :ok
        true -> with :ok <- Rules.call(module, name, arity), do: function(module, name, arity)
      end

    if answer != :ok, do: refuse(scope, "Forbidden function: #{Exception.format_mfa(module, name, arity)}", answer)
  end

  # A macro runs code as the script compiles, and its result would go unchecked.
  defp function(module, name, arity) do
    if module != Kernel and Code.ensure_loaded?(module) and macro_exported?(module, name, arity), do: "it is a macro", else: :ok
  end

  defp call(module, name, meta, arguments), do: {{:., [], [module, name]}, Keyword.take(meta, [:line]), arguments}
  defp runtime(name, meta, arguments), do: call(Cordonc.Runtime, name, meta, arguments)

  defp with_genuine_regex(Regex, _, meta, [regex | rest]), do: [runtime(:genuine, meta, [regex]) | rest]

  defp with_genuine_regex(module, name, meta, [text, regex | rest]) when module == String or name == :=~,
    do: [text, runtime(:genuine, meta, [regex]) | rest]

  defp with_genuine_regex(_, _, _, arguments), do: arguments

  defp kernel(:|>, _, [value, {_, _, _} = into], scope) do
    expr(Enum.reduce(Macro.unpipe(into), value, fn {step, _}, piped -> Macro.pipe(piped, step, 0) end), scope)
  rescue
    error in ArgumentError -> refuse(scope, Exception.message(error))
  end

  defp kernel(name, meta, [path | rest] = arguments, scope) when {name, length(arguments)} in @with_path do
    {root, keys} = path(path, [])
    kernel(name, meta, [root, keys | rest], scope)
  end

  defp kernel(name, meta, arguments, scope) do
    macro? = {name, length(arguments)} not in @kernel_functions

    cond do
      name in @syntax -> :ok
      macro? and name not in @macros -> refuse(scope, "Forbidden macro: #{name}", macro_hint(name))
      true -> permit(Kernel, name, length(arguments), scope)
    end

    checked = with_genuine_regex(Kernel, name, meta, expr(arguments, scope))
    if macro?, do: macro({name, meta, checked}, scope), else: call(Kernel, name, meta, checked)
  end

  defp macro_hint(name) when name in [:def, :defp, :defmodule, :defstruct, :defexception, :@],
    do: "it can stand only at the top of a module, or for defmodule of the script"

  defp macro_hint(_), do: ""

  # These sigils can make atoms, and so name modules.
  defp macro({sigil, _, [text, modifiers]} = node, scope) when sigil in [:sigil_w, :sigil_W] and modifiers not in [[], ~c"s", ~c"c"] do
    unless modifiers == ~c"a" and literal(text), do: refuse(scope, "Forbidden form: atoms that are computed")
    expr(Macro.expand_once(node, __ENV__), scope)
  end

  defp macro({sigil, _, [text, _]} = node, scope) when sigil in [:sigil_D, :sigil_N, :sigil_T, :sigil_U] do
    if (literal(text) || " A") =~ ~r/\s[A-Z]/, do: refuse(scope, "Forbidden form: a date that names a calendar"), else: node
  end

  defp macro({:raise, _, _} = node, %{compiled: false} = scope), do: traced(node, scope)
  defp macro(node, _), do: node

  defp literal({:<<>>, _, [text]}) when is_binary(text), do: text
  defp literal(_), do: nil

  defp path({{:., _, [Access, :get]}, _, [inner, key]}, keys), do: path(inner, [key | keys])

  defp path({{:., _, [inner, name]}, meta, []} = root, keys) do
    if module?(inner), do: {root, keys}, else: path(inner, [call(Access, :key!, meta, [name]) | keys])
  end

  defp path(root, keys), do: {root, keys}

  # The compiler expands any other word in a segment's type as a macro.
  defp segment({operator, meta, [left, right]}, scope) when operator in [:-, :*],
    do: {operator, meta, [segment(left, scope), segment(right, scope)]}

  defp segment({name, meta, [amount]}, scope) when name in [:size, :unit], do: {name, meta, [expr(amount, scope)]}
  defp segment({name, _, none} = type, _) when name in @segment_types and none in [nil, []], do: type
  defp segment({name, _, parts} = size, scope) when parts == nil or name in [:@, :^], do: expr(size, scope)
  defp segment(size, _) when is_integer(size), do: size
  defp segment(_, scope), do: refuse(scope, "Forbidden form: this type of segment")
end
