accept_gaps = ["bwrap:memory-limit", "bwrap:process-limit", "bwrap:cpu-limit"]

limits {
  cpu_time   = "10s"
  memory     = "512MiB"
  processes  = 64
  open_files = 256
  file_size  = "10MiB"
  cpus       = 1.5
  tmpfs_size = "64MiB"
}
