package cordonc.rules.hosts_with_open_network_test

test_open if {
	found := cordonc.findings("hosts-with-open-network", `allow_network = true
		allow_hosts = ["example.org"]`)
	found == ["policy.hcl:2:18: warning: allow_hosts limits nothing: the network is open"]
}

test_closed if {
	found := cordonc.findings("hosts-with-open-network", `allow_network = false
		allow_hosts = ["example.org"]`)
	found == []
}
