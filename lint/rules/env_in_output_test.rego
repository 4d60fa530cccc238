package cordonc.rules.env_in_output_test

test_named if {
	found := cordonc.findings("env-in-output", `env = { A = env("TOKEN", "") }`)
	found == ["policy.hcl:1:17: error: the value of the caller's variable TOKEN would be written into emitted files"]
}

test_computed_name if {
	found := cordonc.findings("env-in-output", `env = { A = env(env("NAME", "B"), "") }`)
	found == [
		"policy.hcl:1:17: error: the value of the caller's variable B would be written into emitted files",
		"policy.hcl:1:21: error: the value of the caller's variable NAME would be written into emitted files",
	]
}

test_passed if {
	found := cordonc.findings("env-in-output", `pass_env = ["TOKEN"]`)
	found == []
}
