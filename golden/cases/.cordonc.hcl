# Makes this directory /project on the reference host.
golden_targets = ["bwrap", "sbpl", "seccomp", "oci", "docker"]
