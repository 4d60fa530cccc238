# Denies the usual key, token and .env files, but not examples of them or those that dependencies ship.

variable "secrets_except" {
  description = "Files that look like secrets and are not, such as a test's key."
  type        = list(string)
  default     = []
}

locals {
  env_files = [".env", ".env.*"]
  examples  = [".env.example", ".env.sample", ".env.template", ".env.dist"]
  keys = [
    "*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519",
    ".netrc", ".git-credentials", ".pypirc", "*.tfstate", "*.tfstate.backup",
  ]
}

deny = formatlist("~/%s", [
  ".ssh", ".gnupg", ".aws", ".azure", ".config/gcloud", ".kube", ".docker/config.json",
  ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh",
  ".npmrc", ".yarnrc.yml", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml",
  ".gem/credentials", ".local/share/gem/credentials", ".bundle/config", ".hex/hex.config", ".m2/settings.xml",
  ".pgpass", ".my.cnf", ".vault-token", ".terraform.d/credentials.tfrc.json",
  ".password-store", ".local/share/keyrings", ".mozilla", ".config/google-chrome", ".config/chromium",
])

platform "linux" {
  deny = formatlist("**/%s", concat(local.env_files, local.keys))
  deny_except = concat(
    formatlist("**/%s", concat(local.examples, ["node_modules", "site-packages", "vendor", "deps", "testdata", "fixtures", ".git"])),
    ["/usr", "/etc/ssl/certs", "/etc/ssl/cert.pem", "~/.cache/cordonc"],
    var.secrets_except,
  )
}

# Seatbelt can except a directory only by freezing the directories in it, which would stop
# any install. So nothing is excepted by directory, and keys are denied at the top of the project only.
platform "darwin" {
  deny        = concat(formatlist("**/%s", local.env_files), formatlist("./%s", local.keys), ["~/Library/Keychains"])
  deny_except = concat(formatlist("**/%s", local.examples), var.secrets_except)
}
