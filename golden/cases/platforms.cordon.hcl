read_write = ["."]

platform "linux" {
  tmpfs = ["/var/cache"]
}

platform "darwin" {
  read_only     = ["/opt/homebrew"]
  mach_services = ["com.apple.FSEvents"]
}
