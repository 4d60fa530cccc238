# With no supervisor, the file and its lock are read-only.
read_write = ["."]
git_config = [".git/config"]
