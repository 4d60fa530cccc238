# Codex, with its API, and a login and history of this project's own.

variable "autorun_except" {
  description = "Files that the autorun preset would keep read-only, and that the command may change."
  type        = list(string)
  default     = []
}

locals {
  state = "${state_dir()}/codex"

  # Codex has no variables for these.
  settings = <<-TOML
    # Codex cannot start its own sandbox inside that of cordonc.
    sandbox_mode = "danger-full-access"
    check_for_update_on_startup = false

    [features]
    # The background server installs a copy of Codex for each project, and cannot outlive the sandbox.
    daemon_auto_start = false
    # The list of plugins is on another host, as are statistics.
    plugins = false

    [analytics]
    enabled = false
  TOML
}

use "agent" { autorun_except = var.autorun_except }

read_only = optional(concat(
  installed(["codex"], "node_modules/@openai/codex", ["node_modules"]),
  installed(["codex"], "codex-package.json", ["."]),
))

# Not ~/.codex, whose hooks and MCP servers run outside the sandbox.
read_write = [ensure_dir(local.state, "config.toml", local.settings)]

allow_hosts = concat(["api.openai.com:443", "auth.openai.com:443", "chatgpt.com:443"], url_hosts(["OPENAI_BASE_URL"]))

pass_env = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"]

endpoint "api.openai.com:443" {
  if_key_is_set_for_url = "OPENAI_BASE_URL"

  credential "CODEX_API_KEY" {}
  credential "OPENAI_API_KEY" {}
}

env = { CODEX_HOME = local.state }
