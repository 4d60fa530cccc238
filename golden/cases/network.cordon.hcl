read_write    = ["."]
allow_network = true
