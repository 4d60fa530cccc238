package cordonc.rules.invalid_ignore_test

test_unknown if {
	found := cordonc.findings("invalid-ignore", `# cordonc:ignore raw-devise why
		devices = ["/dev/sda"]`)
	found == [`policy.hcl:1:1: warning: there is no rule named "raw-devise"`]
}

test_no_reason if {
	found := cordonc.findings("invalid-ignore", `# cordonc:ignore raw-device
		devices = ["/dev/sda"]`)
	found == ["policy.hcl:1:1: warning: the ignore comment gives no reason"]
}

test_valid if {
	found := cordonc.findings("invalid-ignore", `# cordonc:ignore raw-device why
		devices = ["/dev/sda"]`)
	found == []
}
