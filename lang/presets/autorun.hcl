# Keeps read-only the project's files that your editor, shell, coding agents and CI act on unasked.

variable "autorun_except" {
  description = "Files that the command may change after all, such as \".github/workflows\"."
  type        = list(string)
  default     = []
}

locals {
  anywhere = known_paths("project-config")
  tops     = distinct(concat(["."], [for repo in git_repositories(null) : repo.work_tree]))

  # Packages are unpacked into these, with whatever their authors left in them.
  dependencies = ["node_modules", "site-packages", "vendor", "deps", "_deps", ".terraform"]
}

group {
  deny_write        = flatten([for top in local.tops : formatlist("%s/%s", top, known_paths("ci-config"))])
  deny_write_except = var.autorun_except
}

platform "linux" {
  deny_write        = formatlist("**/%s", local.anywhere)
  deny_write_except = concat(formatlist("**/%s", local.dependencies), var.autorun_except)
}

# Seatbelt can except a directory only by freezing the directories in it, which would stop any install.
platform "darwin" {
  deny_write        = flatten([for top in distinct(concat(local.tops, [path.cwd])) : formatlist("%s/%s", top, local.anywhere)])
  deny_write_except = var.autorun_except
}
