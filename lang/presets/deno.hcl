# Deno, from its install script, npm or a version manager.

use "tools" {}

read_only = optional(concat(
  installed(["deno"], "lib/node_modules", ["bin", "lib"]),
  installed(["deno"], "conda-meta", ["bin", "lib"]),
))

env = merge(
  tool_config("deno").env,
  {
    DENO_DIR             = "${cache_dir()}/deno"
    DENO_NO_UPDATE_CHECK = "1"
  },
)
