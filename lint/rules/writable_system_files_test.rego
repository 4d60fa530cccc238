package cordonc.rules.writable_system_files_test

test_writable if {
	found := cordonc.findings("writable-system-files", `read_write = ["/etc"]`)
	found == [`policy.hcl:1:15: warning: write access to "/etc" includes system files: /etc/apt, /etc/docker, /etc/init.d`]
}

test_read_only if {
	found := cordonc.findings("writable-system-files", `read_only = ["/etc"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-system-files", `read_write = ["/"]`)
	found == []
}
