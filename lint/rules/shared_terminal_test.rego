package cordonc.rules.shared_terminal_test

test_off if {
	found := cordonc.findings("shared-terminal", `new_session = false`)
	found == ["policy.hcl:1:15: warning: new_session = false leaves the command in the caller's terminal session"]
}

test_on if {
	found := cordonc.findings("shared-terminal", `new_session = true`)
	found == []
}
