defmodule Cordonc.Runtime do
  # What a checked script calls as it runs, and what turns its result into JSON.

  # Notes the line that the script has reached, and returns the one before.
  def at(line), do: Process.put(:line, line)

  def returned(value), do: value

  def returned(line, value) do
    at(line)
    value
  end

  def field(map, key, _) when is_map(map), do: Map.fetch!(map, key)

  def field(module, name, line) when is_atom(module) and module not in [nil, true, false] do
    throw({__MODULE__, line, "Forbidden call: #{Exception.format_mfa(module, name, 0)} on a module that is computed"})
  end

  def field(other, key, _), do: raise(KeyError, key: key, term: other)

  # The engine trusts a compiled pattern, and a script can put any bytes in its place.
  def genuine(%{re_pattern: _} = regex) do
    key = {__MODULE__, regex.source, regex.opts}

    with nil <- Process.get(key) do
      compiled = Regex.compile!(regex.source, regex.opts)
      Process.put(key, compiled)
      compiled
    end
  end

  def genuine(other), do: other

  def defined({:module, name, binary, _}) do
    Process.put(:defined, Map.put(Process.get(:defined, %{}), name, binary))
    name
  end

  def json(nil), do: "null"
  def json(value) when is_boolean(value) or is_number(value), do: to_string(value)
  def json(value) when is_tuple(value), do: json(Tuple.to_list(value))
  def json(value) when is_list(value), do: [?[, Enum.map_intersperse(value, ?,, &json/1), ?]]
  def json(%kind{} = value) when kind in [Date, Time, NaiveDateTime, DateTime], do: json(kind.to_iso8601(value))
  def json(%kind{} = value) when kind in [MapSet, Range], do: json(Enum.to_list(value))

  def json(%{} = map) do
    pairs = for {key, value} <- Map.to_list(map), key != :__struct__, do: {text(key), value}
    [?{, Enum.map_intersperse(List.keysort(pairs, 0), ?,, fn {key, value} -> [json(key), ?:, json(value)] end), ?}]
  end

  def json(other), do: [?", for(<<byte <- text(other)>>, into: "", do: escape(byte)), ?"]

  defp text(value) when is_atom(value), do: String.replace_prefix(Atom.to_string(value), "Elixir.", "")
  defp text(value), do: if(is_binary(value) and String.valid?(value), do: value, else: inspect(value, limit: :infinity))

  defp escape(byte) when byte in [?", ?\\], do: <<?\\, byte>>
  defp escape(?\n), do: "\\n"
  defp escape(byte) when byte < 32, do: "\\u00" <> Base.encode16(<<byte>>)
  defp escape(byte), do: <<byte>>
end
