package cordonc.rules.unused_ignore_test

test_unused if {
	found := cordonc.findings("unused-ignore", `# cordonc:ignore raw-device why
		devices = ["/dev/kvm"]`)
	found == ["policy.hcl:1:1: warning: raw-device has no finding for this comment to silence"]
}

test_used if {
	found := cordonc.findings("unused-ignore", `# cordonc:ignore raw-device why
		devices = ["/dev/sda"]`)
	found == []
}

test_depends_on_the_host if {
	found := cordonc.findings("unused-ignore", `# cordonc:ignore writable-git-hooks why
		read_write = ["."]`)
	found == []
}
