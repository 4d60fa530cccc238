read_write  = ["."]
deny        = ["**/.env*", "keys/*.pem"]
deny_except = ["**/.env.example"]
accept_gaps = ["denied-path-creation"]
