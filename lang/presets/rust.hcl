# Rust and Cargo, from the system or rustup.

locals {
  rustup = tool_dir("RUSTUP_HOME", "~/.rustup")
}

use "tools" {}

# Only bin and the configuration: the rest of Cargo's directory contains tokens, and crates that it builds unchecked.
read_only = optional(concat(
  installed(["cargo", "rustc", "rustdoc", "rustup"], "lib/rustlib", ["bin", "lib", "libexec"]),
  [local.rustup, "${tool_dir("CARGO_HOME", "~/.cargo")}/bin"],
  tool_config("cargo").files,
))

env = merge(
  {
    CARGO_HOME  = "${cache_dir()}/cargo"
    RUSTUP_HOME = local.rustup
  },
  { for name in ["RUSTUP_TOOLCHAIN"] : name => env(name) if env(name, "") != "" },
)
