# Denies the usual key, token and .env files, but not examples of them or those that dependencies ship.

variable "secrets_except" {
  description = "Files that look like secrets and are not, such as a test's key."
  type        = list(string)
  default     = []
}

locals {
  # A name, and the copies that editors and people make of it.
  copies = ["%s", "%s*~", "#%s#", ".%s.*sw*", "%s.bak", "%s.backup", "%s.old", "%s.orig", "%s.save"]

  env_files = concat([for copy in local.copies : format(copy, "*.env")], [".env.*", ".env-*", ".env_*", "#.env*#", "..env*", ".dev.vars*", "..dev.vars*"])
  keys = flatten([
    [for name in ["*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519"] : [for copy in local.copies : format(copy, name)]],
    ["*.netrc*", "*.git-credentials*", "*.tfstate*"],

    # Not their copies too: with many more wildcards, diff could not compare two policies.
    ["*.p8", "*.ppk", "*.jks", "id_dsa", ".secrets", "secrets.toml", "prod.secret.exs", ".pgpass", ".vault-token", ".vault_pass", ".s3cfg"],
  ])
  examples = flatten([
    [for word in ["example", "sample", "template", "dist"] : [".env*.${word}", ".env-${word}", ".env_${word}", "${word}.env", ".dev.vars.${word}"]],
    "go.env",
  ])
  dependencies = ["node_modules", "site-packages", "vendor", "deps", "testdata", "fixtures", ".git"]
  elsewhere    = ["/usr", "/etc/ssl/certs", "/etc/ssl/cert.pem", "~/.cache/cordonc"]

  # Toolchains ship public certificates, and keys for their own tests.
  toolchains = concat(
    formatlist("**/%s", ["codesignctl.pem", "timestampctl.pem"]),
    formatlist("~/%s", [
      ".asdf/installs", ".local/share/mise/installs", ".sdkman/candidates", ".jdks", ".pyenv/versions", ".local/share/uv/python",
      ".rbenv/versions", ".gem/ruby", ".local/share/gem/ruby", ".rustup/toolchains", ".cache/ms-playwright", ".cache/puppeteer",
    ]),
    ["/var/lib/gems", "/home/linuxbrew/.linuxbrew"],
    installed(["python3"], "lib/python3*", ["bin", "lib", "ssl"]),
    installed(["ruby"], "lib/ruby", ["bin", "lib"]),
    installed(["go"], "src/runtime", ["bin", "src"]),
  )

  # These often contain only settings. They are denied unless found harmless, so no trick can get a token overlooked.
  settings = ["*.npmrc*", "*.yarnrc*", "*.pypirc*", "*.gemrc*", "*bunfig.toml*", "*pip.conf*", ".bundle/config"]
  harmless = without_credentials(local.settings, local.dependencies)
}

deny = concat(
  known_paths("denied-stores"),
  [for file in known_paths("copied-stores") : "${dirname(file)}/*${basename(file)}*"],
)

# The logins and histories of other projects' coding agents.
group {
  deny        = ["~/.local/state/cordonc"]
  deny_except = [state_dir()]
}

platform "linux" {
  group {
    deny        = formatlist("**/%s", concat(local.env_files, local.keys))
    deny_except = concat(formatlist("**/%s", concat(local.examples, local.dependencies)), local.elsewhere, local.toolchains, var.secrets_except)
  }

  group {
    deny        = formatlist("**/%s", local.settings)
    deny_except = concat(local.harmless, formatlist("**/%s", local.dependencies), local.elsewhere, var.secrets_except)
  }
}

# Seatbelt can except a directory only by freezing the directories in it, which would stop
# any install. So nothing is excepted by directory, and keys are denied at the top of the project only.
platform "darwin" {
  group {
    deny        = concat(formatlist("**/%s", local.env_files), formatlist("./%s", local.keys), ["~/Library/Keychains"])
    deny_except = concat(formatlist("**/%s", local.examples), var.secrets_except)
  }

  group {
    deny        = formatlist("./%s", local.settings)
    deny_except = concat(local.harmless, var.secrets_except)
  }
}
