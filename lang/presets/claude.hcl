# Claude Code, with its API, and a login and history of this project's own.

variable "autorun_except" {
  description = "Files that the autorun preset would keep read-only, and that the command may change."
  type        = list(string)
  default     = []
}

locals {
  state = "${state_dir()}/claude"
}

use "agent" { autorun_except = var.autorun_except }

read_only = optional(concat(
  installed(["claude"], "node_modules/@anthropic-ai/claude-code", ["node_modules"]),
  installed(["claude"], "claude/versions", ["claude/versions"]),
))

# Not ~/.claude, whose hooks and MCP servers run outside the sandbox.
read_write = [ensure_dir(local.state)]

allow_hosts = concat(["api.anthropic.com:443", "claude.ai:443", "platform.claude.com:443"], url_hosts(["ANTHROPIC_BASE_URL"]))

pass_env = [
  "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS",
  "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*_MODEL", "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL",
]

endpoint "api.anthropic.com:443" {
  if_key_is_set_for_url = "ANTHROPIC_BASE_URL"

  credential "ANTHROPIC_API_KEY" {
    header = "X-Api-Key"
    format = "%s"
  }
  credential "ANTHROPIC_AUTH_TOKEN" {}
}

env = {
  CLAUDE_CONFIG_DIR = local.state
  IS_SANDBOX        = "1"

  # Updates, telemetry and the plugin marketplace are on other hosts.
  DISABLE_UPDATES                                      = "1"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC             = "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL = "1"
}
