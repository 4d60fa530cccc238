# This directory is readable, /tmp is private, and nothing else of yours is there.
#
# Builds for: bwrap, sbpl, seccomp, oci, systemd.
read_only   = ["."]
working_dir = "."
env         = { GREETING = "Hello from the sandbox" }
