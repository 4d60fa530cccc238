package cordonc.rules.writable_home_test

test_writable if {
	found := cordonc.findings("writable-home", `read_write = ["~"]`)
	found == [`policy.hcl:1:15: error: write access to "~" covers a whole home directory`]
}

test_read_only if {
	found := cordonc.findings("writable-home", `read_only = ["~"]`)
	found == []
}

test_left_to_writable_root if {
	found := cordonc.findings("writable-home", `read_write = ["/"]`)
	found == []
}
