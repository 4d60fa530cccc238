ceiling   = "git::https://git.example.org/sec/policies.git//ceiling.hcl?ref=v1"
rule_dirs = ["git::https://git.example.org/sec/policies.git//rules?ref=v1"]
required  = ["uses-base"]
