# What every coding agent needs: Node.js, your terminal's settings, and no way to configure the agent outside.

variable "autorun_except" {
  description = "Files that the autorun preset would keep read-only, and that the command may change."
  type        = list(string)
  default     = []
}

use "node" {}
use "autorun" { autorun_except = var.autorun_except }

# The programs that pnpm installs are scripts, which lead into its store.
read_only = [optional(tool_dir("PNPM_HOME", "~/.local/share/pnpm"))]

pass_env = ["COLORTERM", "COLORFGBG", "NO_COLOR", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "SHELL", "EDITOR", "VISUAL"]
