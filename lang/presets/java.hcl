# Java with Maven, Gradle and their wrappers, from the system, JAVA_HOME or SDKMAN.

locals {
  jdk    = tool_dir("JAVA_HOME", null)
  sdkman = tool_dir("SDKMAN_DIR", "~/.sdkman")
  home   = "${cache_dir()}/java"
  maven  = tool_config("maven")
  gradle = tool_config("gradle")
}

use "tools" {}

# Not ~/.m2 or ~/.gradle, which contain passwords. Their settings are copied into the cache.
read_only = optional(concat(
  installed(["java", "javac"], "release", ["."]),
  installed(["mvn"], "boot/plexus-classworlds*", ["bin", "boot", "lib", "conf/logging"]),
  installed(["gradle"], "lib/gradle-launcher*", ["bin", "lib", "init.d"]),
  installed(["java", "mvn", "gradle"], "conda-meta", ["bin", "lib", "opt/maven/bin", "share"]),
  compact([local.jdk, "${local.sdkman}/candidates", "~/.jdks"]),
  local.maven.files,
  local.gradle.files,
))

read_write = [for name, text in merge(local.maven.copies, local.gradle.copies) : ensure_dir(cache_dir(), name, text)]

platform "linux" {
  read_only = optional(["/etc/maven/m2.conf", "/etc/maven/logging"])
}

platform "darwin" {
  read_only = optional(["/Library/Java/JavaVirtualMachines", "~/Library/Java/JavaVirtualMachines"])
}

env = merge(
  {
    # Java takes the home directory from the user database, whatever HOME says.
    JAVA_TOOL_OPTIONS = "-Duser.home=\"${local.home}\""
    MAVEN_USER_HOME   = "${local.home}/.m2"
    GRADLE_USER_HOME  = "${local.home}/.gradle"
  },
  local.jdk == null ? {} : { JAVA_HOME = local.jdk },
)
