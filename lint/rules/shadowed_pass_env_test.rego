package cordonc.rules.shadowed_pass_env_test

test_set if {
	found := cordonc.findings("shadowed-pass-env", `pass_env = ["A"]
		env = { A = "b" }`)
	found == ["policy.hcl:1:13: warning: A is passed, and then set"]
}

test_unset if {
	found := cordonc.findings("shadowed-pass-env", `pass_env = ["A"]
		unset_env = ["A"]`)
	found == ["policy.hcl:1:13: warning: A is passed, and then unset"]
}

test_another_file if {
	found := cordonc.findings("shadowed-pass-env", {
		"policy.hcl": `use "./base.hcl" {}
		env = { A = "b" }`,
		"base.hcl": `pass_env = ["A"]`,
	})
	found == []
}
