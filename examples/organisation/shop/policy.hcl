use "git::https://git.example.org/sec/policies.git//base.hcl?ref=v1" {}

allow_hosts = ["payments.example.org"]
