package cordonc.rules.shadowed_write_test

test_writable if {
	found := cordonc.findings("shadowed-write", `read_write = ["/a/b"]
		deny_write = ["/a"]`)
	found == [`policy.hcl:1:15: warning: "/a/b" is granted for writing, but cannot be written`]
}

test_read_only if {
	found := cordonc.findings("shadowed-write", `read_only = ["/a/b"]
		deny_write = ["/a"]`)
	found == []
}
