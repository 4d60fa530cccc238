# Keeps read-only the project's files that your editor, shell, coding agents and CI act on unasked.

variable "autorun_except" {
  description = "Files that the command may change after all, such as \".github/workflows\"."
  type        = list(string)
  default     = []
}

locals {
  editors = {
    "Dev Containers" = [".devcontainer", ".devcontainer.json"]
    Emacs            = [".dir-locals.el", ".dir-locals-2.el"]
    Helix            = [".helix"]
    JetBrains        = [".idea", ".run"]
    Neovim           = [".nvim.lua", ".nvimrc", ".lazy.lua"]
    "Sublime Text"   = ["*.sublime-project"]
    Vim              = [".exrc", ".vimrc", ".gvimrc", ".lvimrc"]
    "VS Code"        = [".vscode", "*.code-workspace"]
    Zed              = [".zed"]
  }

  shells = {
    asdf      = [".tool-versions"]
    autoenv   = [".autoenv.zsh", ".autoenv_leave.zsh"]
    direnv    = [".envrc", ".envrc.*", ".direnv"]
    mise      = ["mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml", ".miserc.toml", ".rtx.toml", ".rtx.*.toml", "mise/config*.toml", "mise/conf.d", ".mise", ".config/mise*"]
    RVM       = [".rvmrc"]
    shadowenv = [".shadowenv.d"]
  }

  # Settings, hooks, MCP servers and plugins. Not AGENTS.md and its kind, which are only text for a model.
  agents = {
    Aider         = [".aider.conf.yml"]
    "Amazon Q"    = [".amazonq"]
    Antigravity   = [".agents/hooks.json"]
    "Claude Code" = [".mcp.json", ".claude/settings*.json", ".claude/launch.json", ".claude/scheduled_tasks.json", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills", ".claude/workflows"]
    Cline         = [".cline/hooks", ".clinerules/hooks"]
    Codex         = [".codex", ".agents/plugins"]
    Continue      = [".continue", ".continuerc.json"]
    Copilot       = [".github/agents", ".github/copilot", ".github/extensions", ".github/hooks", ".github/lsp.json", ".github/mcp.json"]
    Crush         = [".crush.json", "crush.json"]
    Cursor        = [".cursor"]
    Devin         = [".devin/hooks*", ".devin/config*.json"]
    Gemini        = [".gemini"]
    Junie         = [".junie/mcp"]
    Kiro          = [".kiro/agents", ".kiro/hooks", ".kiro/settings"]
    opencode      = [".opencode", "opencode.json", "opencode.jsonc"]
    "Qwen Code"   = [".qwen"]
    "Roo Code"    = [".roo/mcp.json"]
    Windsurf      = [".windsurf/hooks.json"]
  }

  # These are read only at the top of a repository.
  ci = {
    AppVeyor   = ["appveyor.yml", ".appveyor.yml"]
    Azure      = ["azure-pipelines.yml"]
    Bitbucket  = ["bitbucket-pipelines.yml"]
    Buildkite  = [".buildkite"]
    CircleCI   = [".circleci"]
    Cirrus     = [".cirrus.yml", ".cirrus.star"]
    Drone      = [".drone.yml"]
    Forgejo    = [".forgejo/workflows", ".gitea/workflows"]
    GitHub     = [".github/workflows", ".github/actions"]
    GitLab     = [".gitlab-ci.yml", ".gitlab/ci"]
    Jenkins    = ["Jenkinsfile"]
    sourcehut  = [".build.yml", ".builds"]
    Travis     = [".travis.yml"]
    Woodpecker = [".woodpecker", ".woodpecker.y*ml"]
  }

  anywhere = flatten([for table in [local.editors, local.shells, local.agents] : values(table)])
  tops     = distinct(concat(["."], [for repo in git_repositories(null) : repo.work_tree]))

  # Packages are unpacked into these, with whatever their authors left in them.
  dependencies = ["node_modules", "site-packages", "vendor", "deps", "_deps", ".terraform"]
}

group {
  deny_write        = flatten([for top in local.tops : formatlist("%s/%s", top, flatten(values(local.ci)))])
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
