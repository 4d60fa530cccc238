package cordonc.rules.writable_systemd_unit_test

test_writable if {
	found := cordonc.findings("writable-systemd-unit", `read_write = ["~/.config"]`)
	found == [`policy.hcl:1:15: warning: write access to "~/.config" includes systemd units: ~/.config/systemd`]
}

test_read_only if {
	found := cordonc.findings("writable-systemd-unit", `read_only = ["~/.config"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-systemd-unit", `read_write = ["~"]`)
	found == []
}
