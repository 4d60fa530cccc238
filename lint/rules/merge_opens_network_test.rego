package cordonc.rules.merge_opens_network_test

test_another_file if {
	found := cordonc.findings("merge-opens-network", {
		"policy.hcl": `use "./base.hcl" {}
		allow_network = false`,
		"base.hcl": `allow_network = true`,
	})
	found == ["policy.hcl:2:19: warning: allow_network = false has no effect: the network is open"]
}

test_a_later_block if {
	found := cordonc.findings("merge-opens-network", `allow_network = false
		program "curl" { allow_network = true }`)
	found == []
}

test_unopposed if {
	found := cordonc.findings("merge-opens-network", `allow_network = true`)
	found == []
}
