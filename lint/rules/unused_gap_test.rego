package cordonc.rules.unused_gap_test

test_gap if {
	found := cordonc.findings("unused-gap", `accept_gaps = ["pass-env"]`)
	found == [`policy.hcl:1:16: warning: the policy does not have the gap "pass-env"`]
}

test_gap_of_run if {
	found := cordonc.findings("unused-gap", `accept_gaps = ["oci:memory-limit"]
		limits { memory = "1GiB" }`)
	found == [`policy.hcl:1:16: warning: "oci:memory-limit" is about an emitted file, which does not have that gap`]
}

test_needed if {
	found := cordonc.findings("unused-gap", `pass_env = ["EDITOR"]
		accept_gaps = ["pass-env"]`)
	found == []
}
