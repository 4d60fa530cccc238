accept_gaps = ["bwrap:memory-limit", "bwrap:process-limit"]

limits {
  cpu_time   = "10s"
  memory     = "512MiB"
  processes  = 64
  open_files = 256
  file_size  = "10MiB"
  tmpfs_size = "64MiB"
}
