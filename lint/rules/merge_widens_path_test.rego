package cordonc.rules.merge_widens_path_test

test_narrowed_in_vain if {
	found := cordonc.findings("merge-widens-path", `read_write = ["/a"]
		program "cat" { read_only = ["/a"] }`)
	found == [`policy.hcl:2:32: warning: "/a" is read_only here, but the merged policy can write to it`]
}

test_widened_by_a_later_file if {
	found := cordonc.findings("merge-widens-path", {
		"policy.hcl": `use "./base.hcl" {}
		read_write = ["/a"]`,
		"base.hcl": `read_only = ["/a"]`,
	})
	found == [`base.hcl:1:14: note: "/a" is read_only here, but the merged policy can write to it`]
}

test_widened_by_a_later_block if {
	found := cordonc.findings("merge-widens-path", `read_only = ["/a"]
		program "make" { read_write = ["/a"] }`)
	found == []
}

test_one_body if {
	found := cordonc.findings("merge-widens-path", `read_write = ["/a"]
		read_only = ["/a"]`)
	found == []
}
