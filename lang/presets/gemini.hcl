# Gemini CLI, with its API, and a login and history of this project's own.

variable "autorun_except" {
  description = "Files that the autorun preset would keep read-only, and that the command may change."
  type        = list(string)
  default     = []
}

locals {
  state = "${state_dir()}/gemini"

  # Updates and statistics are on other hosts, and Gemini has no variables for these.
  settings = <<-JSON
    {
      "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
      "privacy": { "usageStatisticsEnabled": false },
      "security": { "auth": { "selectedType": "$${GEMINI_DEFAULT_AUTH_TYPE:-}" } }
    }
  JSON
}

use "agent" { autorun_except = var.autorun_except }

read_only = optional(installed(["gemini"], "node_modules/@google/gemini-cli", ["node_modules"]))

# Not ~/.gemini, whose hooks and MCP servers run outside the sandbox.
read_write = [ensure_dir("${local.state}/.gemini", "settings.json", local.settings)]

allow_hosts = concat(
  ["generativelanguage.googleapis.com:443", "cloudcode-pa.googleapis.com:443", "oauth2.googleapis.com:443"],
  url_hosts(["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"]),
)

pass_env = [
  "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT",
  "GEMINI_MODEL", "GEMINI_CLI_TRUST_WORKSPACE", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_USE_*",
]

endpoint "generativelanguage.googleapis.com:443" {
  if_key_is_set_for_url = "GOOGLE_GEMINI_BASE_URL"

  credential "GEMINI_API_KEY" {
    header = "X-Goog-Api-Key"
    format = "%s"
  }
}

env = {
  GEMINI_CLI_HOME = local.state

  # Its own sandbox cannot start in this one. SANDBOX says that too, but makes Gemini exit where it means to restart.
  GEMINI_SANDBOX = "false"

  # To log in, it shows a link and asks for a code.
  NO_BROWSER = "true"
}

# Given a base URL, Gemini does not start until its settings name a way to log in.
group {
  env = env("GOOGLE_GEMINI_BASE_URL", "") == "" ? {} : { GEMINI_DEFAULT_AUTH_TYPE = "gemini-api-key" }
}
