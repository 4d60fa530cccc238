# System programs and libraries, and private scratch space. The baseline of every policy.

variable "network" {
  description = "Also grant resolver files and CA certificates."
  default     = false
}

platform "linux" {
  read_only = optional([
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime",
    "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts",
  ])
  tmpfs = ["/tmp", "/dev/shm", "~"]

  # Not all of /etc/ssl or /etc/pki, which also hold private keys.
  group {
    read_only = !var.network ? [] : optional([
      "/etc/resolv.conf", "/etc/services", "/etc/protocols",
      "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
      "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/crypto-policies",
    ])
  }
}

platform "darwin" {
  # Not all of /System, under which the data volume is mounted.
  read_only = optional([
    "/usr", "/bin", "/sbin", "/System/Library", "/Library/Apple",
    "/System/Cryptexes/OS", "/System/Volumes/Preboot/Cryptexes/OS",
    "/System/Cryptexes/App/usr/bin",
    "/private/var/select", "/private/var/db/timezone", "/private/etc/localtime",
    "/private/etc/passwd", "/private/etc/group", "/private/etc/hosts",
    "/private/etc/ssl/openssl.cnf",
  ])

  # In /usr/bin, git, python3, make and cc only start those of the developer tools. The two
  # links are where xcode-select keeps its choice; one that leads into an Xcode grants all of it.
  group {
    read_only = optional([
      "/private/var/db/xcode_select_link", "/private/var/select/developer_dir",
      "/Library/Developer/CommandLineTools", "/Applications/Xcode.app",
      "/Library/Preferences/com.apple.dt.Xcode.plist",
    ])
  }

  group {
    read_only = !var.network ? [] : optional([
      "/private/etc/resolv.conf", "/private/var/run/resolv.conf",
      "/private/etc/services", "/private/etc/protocols",
      "/private/etc/ssl/cert.pem", "/private/etc/ssl/certs",
    ])
  }
}
