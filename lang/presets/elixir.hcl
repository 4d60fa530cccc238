# Elixir and Erlang with Mix, and the Hex and rebar3 that you have installed.

locals {
  mix = tool_dir("MIX_HOME", "~/.mix")
}

use "tools" {}

# Not ~/.hex, which contains the key for publishing.
read_only = optional(concat(
  installed(["elixir", "mix", "iex"], "lib/elixir", ["bin", "lib"]),
  installed(["erl", "escript"], "erts-*", ["."]),
  formatlist("${local.mix}/%s", ["archives", "elixir", "rebar3"]),
))

env = merge(tool_config("hex").env, {
  MIX_HOME        = local.mix
  MIX_INSTALL_DIR = "${cache_dir()}/mix"
  HEX_HOME        = "${cache_dir()}/hex"
  REBAR_CACHE_DIR = "${cache_dir()}/rebar3"
})
