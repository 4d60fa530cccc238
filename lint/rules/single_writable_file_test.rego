package cordonc.rules.single_writable_file_test

test_a_file if {
	found := cordonc.findings("single-writable-file", {
		"policy.hcl": `read_write = ["a.txt"]`,
		"a.txt": "",
	})
	found == [`policy.hcl:1:15: warning: "a.txt" is a single file, which can be changed only in place`]
}

test_a_log if {
	found := cordonc.findings("single-writable-file", {
		"policy.hcl": `read_write = ["a.log"]`,
		"a.log": "",
	})
	found == []
}

test_a_directory if {
	found := cordonc.findings("single-writable-file", {
		"policy.hcl": `read_write = ["a"]`,
		"a/b.txt": "",
	})
	found == []
}
