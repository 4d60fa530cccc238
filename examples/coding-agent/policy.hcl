# A coding agent edits, tests and commits in this project, and talks only to its model.
# Copy this file to the top of the project:
#
#   cordonc run policy.hcl -- my-agent
#
# Builds for: seccomp. The other targets have no proxy, so the agent could not reach its model.

variable "api" { default = "api.example.com:443" }

use "git" {}
use "node" {}
use "python" {}
use "secrets" {}

# The agent's state is kept apart from that of the agent you run outside a sandbox.
read_write = ["."]
env        = { XDG_STATE_HOME = "${cache_dir()}/state" }

# CI, your editor and your shell act on these before you review them.
deny_write = [".github", ".gitlab-ci.yml", ".vscode", ".envrc"]

allow_hosts = [var.api]
pass_env    = ["AGENT_API_KEY"]

expect "it can do its work" {
  can_write   = ["./src/main.py"]
  can_connect = [var.api]
}

expect "it cannot leak secrets" {
  cannot_read    = ["~/.ssh/id_ed25519", "./.env"]
  cannot_connect = ["paste.example.org:443"]
}

expect "it cannot plant code that runs outside" {
  cannot_write = ["./.git/hooks/pre-commit", "./.github/workflows/ci.yml", "~/.bashrc"]
}
