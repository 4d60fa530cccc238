package cordonc.rules.redundant_deny_test

test_same_file if {
	found := cordonc.findings("redundant-deny", `deny = ["/a", "/a/b"]`)
	found == [`policy.hcl:1:15: note: "/a/b" is already covered by "/a"`]
}

test_another_file if {
	found := cordonc.findings("redundant-deny", {
		"policy.hcl": `use "./base.hcl" {}
		deny = ["/a/b"]`,
		"base.hcl": `deny = ["/a"]`,
	})
	found == []
}
