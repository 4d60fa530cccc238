# A web service reads its own code, writes its own data, and listens on one port.
# Copy this file beside the code:
#
#   cordonc run policy.hcl -- python3 server.py
#
# Builds for: sbpl, seccomp. Under bwrap or oci, nothing could reach the port.

variable "port" { default = 8080 }

use "python" {}

read_only   = ["."]
read_write  = [ensure_dir("data")]
working_dir = "."

listen_ports = [var.port]
env          = { PORT = var.port }

# A profile cannot keep other machines from the port, so have the service listen on 127.0.0.1.
accept_gaps = ["sbpl:listen-beyond-loopback"]

limits {
  open_files = 1024
  file_size  = "1GiB"
}

syscalls {
  deny = ["ptrace"]
}

expect "it keeps its data" {
  can_write = ["./data/app.db"]
}

expect "a flaw in it leads nowhere" {
  cannot_write   = ["./server.py"]
  cannot_read    = ["~/.ssh/id_ed25519"]
  cannot_connect = ["example.com:443"]
  cannot_syscall = ["ptrace"]
}
