# Trusted: a script can call this, though it cannot call System itself.
defmodule Shop do
  def discount_percent, do: String.to_integer(System.get_env("DISCOUNT", "10"))
end
