package cordonc.rules.writable_autostart_test

test_writable if {
	found := cordonc.findings("writable-autostart", `read_write = ["~/.config"]`)
	found == [`policy.hcl:1:15: warning: write access to "~/.config" includes autostart entries: ~/.config/autostart, ~/.config/environment.d`]
}

test_read_only if {
	found := cordonc.findings("writable-autostart", `read_only = ["~/.config"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-autostart", `read_write = ["~"]`)
	found == []
}
