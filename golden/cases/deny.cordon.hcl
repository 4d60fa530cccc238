read_write  = ["."]
deny        = ["config/secrets"]
deny_except = ["config/secrets/public"]
deny_write  = ["scripts/release"]
