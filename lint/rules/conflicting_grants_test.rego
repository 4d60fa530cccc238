package cordonc.rules.conflicting_grants_test

test_one_body if {
	found := cordonc.findings("conflicting-grants", `read_only = ["/a"]
		read_write = ["/a"]`)
	found == ["policy.hcl:2:17: error: /a is both read_only and read_write"]
}

test_tmpfs_from_another_body if {
	found := cordonc.findings("conflicting-grants", {
		"policy.hcl": `use "./base.hcl" {}
		read_write = ["/a"]`,
		"base.hcl": `tmpfs = ["/a"]`,
	})
	found == ["policy.hcl:2:17: error: /a is both tmpfs and read_write"]
}

test_mount if {
	found := cordonc.findings("conflicting-grants", `read_only = ["/a"]
		mount "/a" { from = "/b" }`)
	found == ["policy.hcl:2:9: error: /a is both read_only and a read_only mount of /b"]
}

test_two_bodies if {
	found := cordonc.findings("conflicting-grants", {
		"policy.hcl": `use "./base.hcl" {}
		read_write = ["/a"]`,
		"base.hcl": `read_only = ["/a"]`,
	})
	found == []
}

test_tmpfs_twice if {
	found := cordonc.findings("conflicting-grants", {
		"policy.hcl": `use "./base.hcl" {}
		tmpfs = ["/a"]`,
		"base.hcl": `tmpfs = ["/a"]`,
	})
	found == []
}
