package cordonc.rules.env_set_and_unset_test

test_both if {
	found := cordonc.findings("env-set-and-unset", `env = { A = "b" }
		unset_env = ["A"]`)
	found == ["policy.hcl:1:9: warning: A is both set and unset"]
}

test_only_set if {
	found := cordonc.findings("env-set-and-unset", `env = { A = "b" }`)
	found == []
}

test_set_by_a_preset if {
	found := cordonc.findings("env-set-and-unset", `use "go" {}
		unset_env = ["GO*"]`)
	found == []
}
