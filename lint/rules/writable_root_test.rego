package cordonc.rules.writable_root_test

test_writable if {
	found := cordonc.findings("writable-root", `read_write = ["/"]`)
	found == [`policy.hcl:1:15: error: write access to "/" covers the whole file system`]
}

test_read_only if {
	found := cordonc.findings("writable-root", `read_only = ["/"]`)
	found == []
}
