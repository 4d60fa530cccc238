defmodule Price do
  def total(items) do
    cents = items |> Enum.map(&(&1["cents"] * &1["count"])) |> Enum.sum()
    %{cents: cents - div(cents * Shop.discount_percent(), 100)}
  end
end
