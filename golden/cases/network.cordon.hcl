read_write    = ["."]
accept_gaps   = ["bwrap:abstract-sockets", "oci:abstract-sockets"]
allow_network = true
