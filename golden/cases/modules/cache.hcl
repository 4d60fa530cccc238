variable "name" {}

read_write = [ensure_dir("~/.cache/${var.name}")]
env        = { "${upper(var.name)}_CACHE" = "${path.home}/.cache/${var.name}" }
