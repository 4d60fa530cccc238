# Bun, from its install script, npm or a version manager.

locals {
  bun = tool_config("bun")
}

use "tools" {}

# Not the rest of ~/.bun, whose cache your own Bun trusts.
read_only = optional(concat(
  installed(["bun", "bunx"], "lib/node_modules", ["bin", "lib"]),
  installed(["bun"], "conda-meta", ["bin", "lib"]),
  local.bun.files,
))

env = merge(local.bun.env, { BUN_INSTALL_CACHE_DIR = "${cache_dir()}/bun" })
