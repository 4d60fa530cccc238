# What every language needs: the programs of asdf, mise and Homebrew, and a cache for this project's sandboxes.

locals {
  asdf = tool_dir("ASDF_DATA_DIR", "~/.asdf")
  mise = tool_dir("MISE_DATA_DIR", "~/.local/share/mise")
}

use "brew" {}

# Not mise's own configuration, which can contain the secrets of an environment.
read_only = optional(concat(
  [local.asdf, local.mise, "~/.tool-versions"],
  installed(["asdf", "mise"], "libexec/asdf*", ["bin", "libexec"]),
))

# The user's own caches stay hidden: their tools trust what is in them.
read_write = [ensure_dir(cache_dir())]

env = {
  XDG_CACHE_HOME = cache_dir()
  ASDF_DATA_DIR  = local.asdf
  MISE_DATA_DIR  = local.mise
}
