package cordonc.rules.loopback_in_hosts_test

test_loopback if {
	found := cordonc.findings("loopback-in-hosts", `allow_hosts = ["localhost"]`)
	found == [`policy.hcl:1:16: warning: "localhost" opens every port of the host's loopback`]
}

test_one_port_or_elsewhere if {
	found := cordonc.findings("loopback-in-hosts", `allow_hosts = ["localhost:80", "example.org"]`)
	found == []
}
