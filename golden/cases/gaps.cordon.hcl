# Nothing is accepted, so each target but seccomp reports what it cannot hold.
read_write = ["."]
tmpfs      = ["~/scratch"]
deny       = ["**/.env"]

limits {
  wall_time = "30s"
}
