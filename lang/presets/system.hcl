# System programs and libraries, and private scratch space. The baseline of every policy.

variable "network" {
  description = "Also grant resolver files and CA certificates."
  default     = false
}

# Files in /etc are named one by one, because their neighbours can contain passwords: Maven's settings.xml,
# Java's net.properties and jmxremote.password, Chromium's apikeys and policies, pip.conf, npmrc and profile.d.
platform "linux" {
  read_only = optional([
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/locale.alias",
    "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/services", "/etc/protocols",
    "/etc/os-release", "/etc/lsb-release", "/etc/debian_version", "/etc/redhat-release", "/etc/alpine-release",
    "/etc/shells", "/etc/inputrc", "/etc/terminfo", "/etc/mime.types", "/etc/fonts", "/var/cache/fontconfig",
    "/etc/manpath.config", "/etc/man_db.conf", "/etc/man.conf", "/etc/groff/man.local", "/etc/groff/mdoc.local",
    "/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
    "/sys/devices/system/cpu",
  ])
  tmpfs = ["/tmp", "/dev/shm", "~"]

  # Nix and Guix keep every program in a store. The rest are the links that lead there.
  group {
    read_only = optional([
      "/nix/store", "/nix/var/nix/profiles/default", "~/.nix-profile", "/etc/static", "/etc/profiles", "/etc/zoneinfo",
      "/run/current-system/sw", "/gnu/store", "/run/current-system/profile", "~/.guix-profile",
    ])
  }

  # What installed programs do not start without, or work differently without.
  group {
    read_only = optional(etc_files([
      "ld-musl-*.path", "python3*/sitecustomize.py", "vim/vimrc", "vimrc",
      "maven/m2.conf", "maven/logging/simplelogger.properties", "m2.conf", "java/java.conf",
      "chromium.d/README", "chromium.d/default-flags", "chromium.d/dev-shm", "chromium/chromium.conf",
      "java*/jvm*.cfg", "java*/logging.properties", "java*/security/java.security", "java*/security/*.policy",
      "java*/security/nss.cfg", "java*/security/blocked.certs", "java*/security/policy/unlimited/*.policy",
      "java/*/*/lib", "java/*/*/conf/logging.properties", "java/*/*/conf/security/java.*",
      "java/*/*/conf/security/nss*.cfg", "java/*/*/conf/security/policy",
    ]))
  }

  # Not all of /etc/ssl or /etc/pki, which also contain private keys.
  group {
    read_only = !var.network ? [] : optional([
      "/etc/resolv.conf", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates",
      "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/java/cacerts",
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
