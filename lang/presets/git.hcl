# Git, and the project's repository. Nothing that makes git run a program can be changed.

variable "git_project" {
  description = "A directory in the repository. Unset, it is the policy's own, if you run from that repository."
  type        = string
  default     = null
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
  repos   = git_repositories(var.git_project)
  granted = [for repo in local.repos : repo if repo.trusted]
  user    = git_user()

  # Those in which no other repository can be made or changed.
  sealed = var.git_nested ? [] : local.repos

  # Housekeeping in the background would be cut short when the sandbox ends, and only a checkout by one process can be undone.
  settings = merge(local.user.settings, { "gc.auto" = "0", "maintenance.auto" = "false", "checkout.workers" = "1" })
  entries  = concat(local.user.repeated, [for key, value in local.settings : { key = key, value = value }])

  # What hook managers read at the top of a work tree, to learn what to run.
  hook_managers = [
    ".pre-commit-config.y*ml", "prek.toml",
    "lefthook.*", "lefthook-local.*", ".lefthook*", ".config/lefthook*",
    ".husky", ".huskyrc*", "husky.config.*", ".simple-git-hooks.*", "simple-git-hooks.*", ".lintstagedrc*", "lint-staged.config.*",
    "hk.*pkl", "hk.toml", "hk.y*ml", "hk.json", ".config/hk.*",
    ".overcommit.yml", ".local-overcommit.yml", ".git-hooks",
  ]
}

use "brew" {}

# A file of your or the system's configuration that contains a credential is left out, and its other settings are passed on.
read_only = optional(concat(
  installed(["git", "git-lfs", "git-crypt"], "libexec/git-core", ["bin", "libexec", "share/git-core"]),
  local.user.files,
))
deny = local.user.withheld
env = merge(
  local.user.env,
  { GIT_CONFIG_COUNT = length(local.entries) },
  { for i, entry in local.entries : "GIT_CONFIG_KEY_${i}" => entry.key },
  { for i, entry in local.entries : "GIT_CONFIG_VALUE_${i}" => entry.value },
)

# With the rest of the work tree hidden, git commit -a would record it as deleted.
group {
  read_only  = [for repo in local.granted : repo.work_tree]
  read_write = flatten([for repo in local.granted : [repo.common_dir, repo.git_dir]])
}

# Hooks. The pattern reaches the target of one that is a link, and Husky's run those beside "_".
group {
  deny_write = flatten([for repo in local.repos : [
    [for dir in repo.hook_dirs : [trimsuffix(dir, "/_"), "${dir}/*"]],
    [for tree in repo.hooked_trees : formatlist("%s/%s", tree, local.hook_managers)],
    "${repo.common_dir}/info/lefthook-remotes",
  ] if repo.exists])
}

# Configuration, and what leads git to other hooks and configuration.
group {
  git_config = [for repo in local.repos : "${repo.common_dir}/config" if repo.exists]
  deny_write = flatten([for repo in local.repos : [
    [for file in repo.configs : file if file != "${repo.common_dir}/config"],
    repo.shadows,
    formatlist("%s/%s", repo.common_dir, ["commondir", "config.worktree", "modules", "remotes", "branches"]),
    formatlist("%s/%s", repo.git_dir, ["commondir", "gitdir", "modules"]),
    repo.git_dir == "${repo.work_tree}/.git" ? [] : ["${repo.work_tree}/.git"],
    var.git_write ? [] : [repo.common_dir],
  ] if repo.exists])
}

# Other worktrees. They look deleted from inside, and git would prune them.
group {
  read_only = [for repo in local.granted : "${repo.common_dir}/worktrees" if repo.git_dir != repo.common_dir]
  deny_write = flatten([for repo in local.repos : (
    repo.git_dir == repo.common_dir
    ? ["${repo.common_dir}/worktrees"]
    : concat(repo.other_worktrees, ["${repo.common_dir}/HEAD", "${repo.common_dir}/index"])
  ) if repo.exists])
}

# Other repositories: a new one in the project, and those under the policy's other grants.
group {
  deny_write = concat(
    [for repo in local.sealed : repo.git_dir if !repo.exists],
    var.git_nested ? [] : formatlist("**/.git/%s", ["hooks", "config.worktree", "commondir"]),
  )
  git_config = var.git_nested ? [] : ["**/.git/config"]
}

# Repositories inside the work tree: with a HEAD, any directory can be one. Seatbelt cannot enforce these patterns.
platform "linux" {
  deny_write  = [for repo in local.sealed : "${repo.work_tree}/*/**/.git"]
  deny        = [for repo in local.sealed : "${repo.work_tree}/**/HEAD"]
  deny_except = flatten([for repo in local.sealed : ["${repo.work_tree}/**/.git", repo.common_dir]])
}
