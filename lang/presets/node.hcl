# Node.js with npm, pnpm and Yarn, from the system, nvm, fnm, nodenv or Volta.

locals {
  nodenv = tool_dir("NODENV_ROOT", "~/.nodenv")
  volta  = tool_dir("VOLTA_HOME", "~/.volta")
  npm    = tool_config("npm")
  yarn   = tool_config("yarn")
}

use "tools" {}

# Not ~/.npmrc, or an installation's etc/npmrc, which contain tokens. Their settings are passed on.
read_only = optional(concat(
  installed(["node", "npm", "npx", "corepack", "pnpm", "yarn"], "lib/node_modules", ["bin", "include", "lib"]),
  [local.nodenv, local.volta],
  local.npm.files,
  local.yarn.files,
))

read_write = [for name, text in local.npm.copies : ensure_dir(cache_dir(), name, text)]

env = merge(
  local.npm.env,
  local.yarn.env,
  {
    npm_config_cache           = "${cache_dir()}/npm"
    npm_config_update_notifier = "false"
    pnpm_config_store_dir      = "${cache_dir()}/pnpm-store"
    YARN_GLOBAL_FOLDER         = "${cache_dir()}/yarn"
    NODENV_ROOT                = local.nodenv
    VOLTA_HOME                 = local.volta
  },
  { for name in ["NODENV_VERSION"] : name => env(name) if env(name, "") != "" },
)
