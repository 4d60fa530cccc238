# Node.js with npm, pnpm and Yarn, from the system, nvm, fnm, nodenv or Volta.

locals {
  nodenv = tool_dir("NODENV_ROOT", "~/.nodenv")
  volta  = tool_dir("VOLTA_HOME", "~/.volta")
}

use "tools" {}

# Not ~/.npmrc, or an installation's etc/npmrc, which hold tokens.
read_only = optional(concat(
  installed(["node", "npm", "npx", "corepack", "pnpm", "yarn"], "lib/node_modules", ["bin", "include", "lib"]),
  [local.nodenv, local.volta],
))

env = {
  npm_config_cache           = "${cache_dir()}/npm"
  npm_config_update_notifier = "false"
  YARN_GLOBAL_FOLDER         = "${cache_dir()}/yarn"
  NODENV_ROOT                = local.nodenv
  VOLTA_HOME                 = local.volta
}
