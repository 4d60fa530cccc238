# Claude Code edits, tests and commits in this project, and talks only to its model.
# Copy this file to the top of the project. For another agent, use "codex" or "gemini".
#
#   cordonc run policy.hcl -- claude
#
# Builds for: seccomp. The other targets have no proxy, so the agent could not reach its model.

use "claude" {}
use "git" {}
use "python" {}
use "secrets" {}

read_write = ["."]

expect "it can do its work" {
  can_write   = ["./src/main.py"]
  can_connect = ["api.anthropic.com:443"]
}

expect "it cannot leak secrets" {
  cannot_read    = ["~/.ssh/id_ed25519", "./.env"]
  cannot_connect = ["paste.example.org:443"]
}

expect "it cannot plant code that runs outside" {
  cannot_write = ["./.git/hooks/pre-commit", "./.github/workflows/ci.yml", "./.mcp.json", "~/.claude/settings.json", "~/.bashrc"]
}
