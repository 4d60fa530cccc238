# npm install, whose packages run scripts. Of the project, they can change only node_modules.
# Copy this file beside package.json:
#
#   cordonc run policy.hcl -- npm install --no-save
#
# Builds for: seccomp. The other targets have no proxy, so npm could not reach the registry.

variable "registry" { default = "registry.example.org:443" }

use "node" {}
use "secrets" {}

read_only  = ["."]
read_write = [ensure_dir("node_modules")]

allow_hosts = [var.registry]

limits {
  wall_time = "10m"
}

expect "packages are installed" {
  can_write   = ["./node_modules/left-pad/index.js"]
  can_connect = [var.registry]
}

expect "their scripts find nothing to steal or change" {
  cannot_read    = ["~/.npmrc", "./.env"]
  cannot_write   = ["./package.json", "./index.js"]
  cannot_connect = ["paste.example.org:443"]
}
