# Python with pip, uv and virtual environments, from the system, pyenv, uv or conda.

locals {
  pyenv = tool_dir("PYENV_ROOT", "~/.pyenv")
  uv    = tool_dir("UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python")
  pip   = tool_config("pip")

  # Null if it lies in the project, whose own grant then decides.
  venv = tool_dir("VIRTUAL_ENV", null)
}

use "tools" {}

# A virtual environment's own files are never read to find its interpreter: the command can change them.
read_only = optional(concat(
  installed(["python3", "python", "pip", "uv", "uvx"], "lib/python3*", ["bin", "include", "lib", "ssl"]),
  compact([local.pyenv, local.uv, local.venv]),
  tool_config("uv").files,
))

# The mimetypes module fails on a file that it can see but not read, as under the landlock backend.
platform "linux" {
  read_only = [optional("/etc/mime.types")]
}

platform "darwin" {
  read_only = [optional("/Library/Frameworks/Python.framework")]

  # It tells the network's settings. Many releases of uv crash without it, even offline.
  mach_services = ["com.apple.SystemConfiguration.configd"]
}

env = merge(
  local.pip.env,
  {
    PIP_CACHE_DIR                 = "${cache_dir()}/pip"
    PIP_DISABLE_PIP_VERSION_CHECK = "1"
    PYENV_ROOT                    = local.pyenv
    UV_PYTHON_INSTALL_DIR         = local.uv
  },
  { for name in ["VIRTUAL_ENV", "PYENV_VERSION"] : name => env(name) if env(name, "") != "" },
)
