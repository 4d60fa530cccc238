# Programs that Homebrew installed. Nothing can be installed.

locals {
  # Not var, or all of etc, which contain the data and passwords of services.
  parts = [
    "bin", "sbin", "lib", "include", "share", "opt", "Cellar", "Caskroom", "Frameworks",
    "etc/openssl@3/openssl.cnf", "etc/openssl@3/cert.pem", "etc/ca-certificates",
  ]

  linux_prefix  = tool_dir("HOMEBREW_PREFIX", "/home/linuxbrew/.linuxbrew")
  darwin_prefix = tool_dir("HOMEBREW_PREFIX", "/opt/homebrew")
}

platform "linux" {
  read_only = optional(formatlist("${local.linux_prefix}/%s", local.parts))
}

platform "darwin" {
  read_only = optional(formatlist("${local.darwin_prefix}/%s", local.parts))
}
