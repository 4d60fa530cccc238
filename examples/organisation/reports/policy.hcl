use "git::https://git.example.org/sec/policies.git//base.hcl?ref=v1" {}

read_write = [ensure_dir("./out")]
