# cordonc eval policy.hcl --listen 127.0.0.1:8080 counter.js
#
# Builds for: none. Only cordonc eval enforces a code block.
code "javascript" {
  modules = ["fs"]
  root    = ensure_dir("./data")
  quota   = "1MiB"

  rate "fs" {
    count = 600
    per   = "1m"
  }
}

limits {
  wall_time = "2s"
}
