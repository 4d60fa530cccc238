# The .NET SDK and NuGet, from the system, DOTNET_ROOT or Microsoft's install script.

locals {
  root  = tool_dir("DOTNET_ROOT", null)
  nuget = tool_config("nuget")
}

use "tools" {}

# Not ~/.nuget, which contains passwords. Its settings are copied into the cache.
read_only = optional(concat(
  installed(["dotnet"], "host/fxr", ["."]),
  installed(["dotnet"], "conda-meta", ["lib"]),
  compact([local.root, "/etc/dotnet"]),
))

read_write = [for name, text in local.nuget.copies : ensure_dir(cache_dir(), name, text)]

# The install script puts the SDK beside the private keys of your certificates.
deny = ["~/.dotnet/corefx"]

env = merge(
  local.nuget.env,
  {
    DOTNET_CLI_HOME                           = "${cache_dir()}/dotnet"
    XDG_DATA_HOME                             = "${cache_dir()}/data"
    DOTNET_NOLOGO                             = "1"
    DOTNET_CLI_TELEMETRY_OPTOUT               = "1"
    DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE = "1"
    DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK      = "1"
    DOTNET_GENERATE_ASPNET_CERTIFICATE        = "false"
  },
  local.root == null ? {} : { DOTNET_ROOT = local.root },
)
