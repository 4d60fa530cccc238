# What every project of the organisation starts from. "." is the project that uses it.
read_only   = ["."]
deny        = ["**/.env"]
allow_hosts = ["packages.example.org"]
