# A web service reads its own code, writes its own data, serves other machines on one
# port, and calls one API with a token that it never sees. Beside server.py:
#
#   API_TOKEN=... cordonc run policy.hcl -- python3 server.py
#
# docs/deploying.md runs it under systemd, Docker and Kubernetes, with --wrap.
#
# Builds for: seccomp. Without --wrap, no other target could add the token.

variable "port" { default = 8080 }

read_only   = ["."]
read_write  = [ensure_dir("data")]
working_dir = "."

publish_ports = [var.port]
env           = { PORT = var.port }

endpoint "api.example.org:443" {
  allow = ["GET /v1/forecast/*"]

  credential "API_TOKEN" {}
}

limits {
  open_files = 1024
  file_size  = "1GiB"
}

syscalls {
  deny = ["ptrace", "@resources"]
}

expect "it does its job" {
  can_write   = ["./data/cities.log"]
  can_request = ["GET https://api.example.org/v1/forecast/Oslo"]
}

expect "a flaw in it leads nowhere" {
  cannot_write   = ["./server.py"]
  cannot_read    = ["~/.ssh/id_ed25519"]
  cannot_connect = ["example.com:443"]
  cannot_request = ["GET https://api.example.org/v1/account"]
  cannot_syscall = ["ptrace"]
}
