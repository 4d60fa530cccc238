package cordonc.rules.working_dir_inaccessible_test

test_outside_every_grant if {
	found := cordonc.findings("working-dir-inaccessible", `working_dir = "/srv"`)
	found == [`policy.hcl:1:15: error: working_dir "/srv" is not in any of the policy's grants`]
}

test_under_a_deny if {
	found := cordonc.findings("working-dir-inaccessible", `read_only = ["/srv"]
		deny = ["/srv/a"]
		working_dir = "/srv/a"`)
	found == [`policy.hcl:3:17: error: working_dir "/srv/a" is under a deny`]
}

test_a_file if {
	found := cordonc.findings("working-dir-inaccessible", {
		"policy.hcl": `read_only = ["/srv"]
		working_dir = "/srv/a"`,
		"/srv/a": "",
	})
	found == [`policy.hcl:2:17: error: working_dir "/srv/a" is a file`]
}

test_granted if {
	found := cordonc.findings("working-dir-inaccessible", `read_only = ["/srv"]
		working_dir = "/srv"`)
	found == []
}
