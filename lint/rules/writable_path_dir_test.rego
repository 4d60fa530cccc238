package cordonc.rules.writable_path_dir_test

test_writable if {
	found := cordonc.findings("writable-path-dir", `read_write = ["~/.local"]`)
	found == [`policy.hcl:1:15: warning: write access to "~/.local" includes programs on PATH: ~/.local/bin`]
}

test_read_only if {
	found := cordonc.findings("writable-path-dir", `read_only = ["~/.local"]`)
	found == []
}

test_subdirectory if {
	found := cordonc.findings("writable-path-dir", `read_write = ["~/bin/logs"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-path-dir", `read_write = ["~"]`)
	found == []
}
