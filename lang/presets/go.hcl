# The Go toolchain, and the modules that you have downloaded already.

locals {
  downloaded = "${tool_dir("GOMODCACHE", "${tool_dir("GOPATH", "~/go")}/pkg/mod")}/cache/download"
  settings   = tool_config("go").env
  proxy      = lookup(local.settings, "GOPROXY", go_proxy())
}

use "tools" {}

read_only = optional(concat(installed(["go", "gofmt"], "src/runtime", ["."]), [local.downloaded]))

env = merge(
  local.settings,
  {
    GOCACHE = "${cache_dir()}/go-build"
    GOPATH  = "${cache_dir()}/go"

    # Otherwise the cache could not be removed with rm -r.
    GOFLAGS = trimspace("-modcacherw ${lookup(local.settings, "GOFLAGS", "")}")
  },
  # Your module cache serves as a read-only proxy, ahead of the usual one.
  local.proxy == null ? {} : { GOPROXY = "file://${local.downloaded},${local.proxy}" },
)
