package cordonc.rules.redundant_grant_test

test_same_kind if {
	found := cordonc.findings("redundant-grant", `read_only = ["/a", "/a/b"]`)
	found == [`policy.hcl:1:20: warning: "/a/b" is already read_only`]
}

test_carved_out if {
	found := cordonc.findings("redundant-grant", `read_write = ["/a"]
		read_only = ["/a/b"]`)
	found == []
}

test_another_body if {
	found := cordonc.findings("redundant-grant", {
		"policy.hcl": `use "./base.hcl" {}
		read_only = ["/a/b"]`,
		"base.hcl": `read_only = ["/a"]`,
	})
	found == []
}

test_by_chance if {
	found := cordonc.findings("redundant-grant", `read_only = ["/home", "~/b"]`)
	found == []
}

test_creates_the_directory if {
	found := cordonc.findings("redundant-grant", `read_write = ["/a", ensure_dir("/a/b")]`)
	found == []
}
