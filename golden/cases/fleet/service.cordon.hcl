read_only     = ["/srv/app"]
read_write    = ["/srv/data"]
working_dir   = "/srv/app"
publish_ports = [8080]
env           = { GREETING = "100% \"$HOME\"" }

limits {
  memory = "256MiB"
  cpus   = 1.5
}

syscalls {
  deny = ["ptrace"]
}
