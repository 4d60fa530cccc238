package cordonc.rules.raw_device_test

test_named if {
	found := cordonc.findings("raw-device", `devices = ["/dev/sda"]`)
	found == [`policy.hcl:1:12: warning: "/dev/sda" is a raw device`]
}

test_another if {
	found := cordonc.findings("raw-device", `devices = ["/dev/kvm"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("raw-device", `devices = ["/dev/sda"]
		deny = ["/dev/sda"]`)
	found == []
}
