# Git, and the project's repository. Nothing that makes git run a program can be changed.

variable "git_project" {
  description = "A directory in the repository."
  default     = "."
}

variable "git_write" {
  description = "Grant writing to the repository, for git add and git commit."
  default     = true
}

variable "git_nested" {
  description = "Let the command make and change other repositories, as fetching a git dependency does. Git runs their hooks too."
  default     = false
}

locals {
  repo   = git_repository(var.git_project)
  user   = git_user()
  top    = local.repo.work_tree
  own    = local.repo.git_dir
  common = local.repo.common_dir
  linked = local.own != local.common

  # Housekeeping in the background would be cut short when the sandbox ends.
  settings = merge(local.user.settings, { "gc.auto" = "0", "maintenance.auto" = "false" })
}

use "brew" {}

# A file of your configuration that holds a credential is left out.
read_only = optional(concat(
  installed(["git"], "libexec/git-core", ["bin", "libexec", "share/git-core"]),
  local.user.files,
))
env = merge(
  { GIT_CONFIG_COUNT = length(local.settings) },
  { for i, key in keys(local.settings) : "GIT_CONFIG_KEY_${i}" => key },
  { for i, key in keys(local.settings) : "GIT_CONFIG_VALUE_${i}" => local.settings[key] },
  local.user.global == null ? {} : { GIT_CONFIG_GLOBAL = local.user.global },
)

# With the rest of the work tree hidden, git commit -a would record it as deleted.
group {
  read_only  = local.repo.trusted ? concat([local.top], local.linked ? ["${local.common}/worktrees"] : []) : []
  read_write = local.repo.trusted ? [local.common, local.own] : []
}

deny_write = flatten([
  var.git_write ? [] : [local.common],
  local.repo.configs,
  # The pattern reaches the target of a hook that is a link. Husky's hooks run those beside "_".
  [for dir in local.repo.hook_dirs : [trimsuffix(dir, "/_"), "${dir}/*"]],
  formatlist("${local.top}/%s", [".pre-commit-config.yaml", "lefthook.yml", "lefthook-local.yml"]),

  # These lead git to other hooks and configuration. With a HEAD, any directory can be a repository.
  formatlist("${local.common}/%s", ["commondir", "config.worktree", "modules"]),
  formatlist("${local.own}/%s", ["commondir", "gitdir", "modules"]),
  local.own == "${local.top}/.git" ? [] : ["${local.top}/.git"],

  # Other worktrees look deleted from here, and git would prune them.
  local.linked ? concat(local.repo.other_worktrees, ["${local.common}/HEAD", "${local.common}/index"]) : ["${local.common}/worktrees"],

  # Repositories under the policy's other grants.
  var.git_nested ? [] : formatlist("**/.git/%s", ["hooks", "config", "config.worktree", "commondir"]),
])

# Repositories inside the work tree. Seatbelt cannot hold these patterns.
platform "linux" {
  deny_write  = var.git_nested ? [] : ["${local.top}/*/**/.git"]
  deny        = var.git_nested ? [] : ["${local.top}/**/HEAD"]
  deny_except = var.git_nested ? [] : ["${local.top}/**/.git", local.common]
}
