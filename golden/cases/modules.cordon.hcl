locals {
  tools = ["fmt", "vet"]
}

use "./modules/cache.hcl" { name = "build" }

read_only = [for tool in local.tools : "/opt/${tool}"]
