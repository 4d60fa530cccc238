# The most that any project may allow.
read_write  = ["."]
deny        = ["**/.env"]
allow_hosts = ["*.example.org"]
