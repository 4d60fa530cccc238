# Ruby with RubyGems and Bundler, from the system, rbenv, chruby or RVM.

locals {
  rbenv = tool_dir("RBENV_ROOT", "~/.rbenv")

  # RVM and chruby keep the gems that you installed here.
  gems = tool_dir("GEM_HOME", null)

  bundler = tool_config("bundler")
}

use "tools" {}

# Not all of ~/.gem or ~/.local/share/gem, which contain the key for publishing.
read_only = optional(concat(
  installed(["ruby", "gem", "bundle"], "lib/ruby", ["bin", "include", "lib"]),
  compact([local.rbenv, local.gems, "~/.gem/ruby", "~/.local/share/gem/ruby"]),
  local.bundler.files,
))

platform "linux" {
  read_only = [optional("/var/lib/gems")]
}

platform "darwin" {
  read_only = [optional("/Library/Ruby")]
}

env = merge(
  local.bundler.env,
  { for name in ["RBENV_VERSION"] : name => env(name) if env(name, "") != "" },
  {
    GEM_HOME         = "${cache_dir()}/gem"
    BUNDLE_USER_HOME = "${cache_dir()}/bundle"
    RBENV_ROOT       = local.rbenv
  },
  # The final colon keeps the default directories.
  local.gems == null ? {} : { GEM_PATH = "${local.gems}:" },
)
