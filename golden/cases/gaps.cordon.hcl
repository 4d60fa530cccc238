# Nothing is accepted, so each target but seccomp reports what it cannot enforce.
read_write = ["."]
tmpfs      = ["~/scratch"]
deny       = ["**/.env"]

limits {
  wall_time = "30s"
}
