package cordonc.rules.host_under_deny_test

test_denied if {
	found := cordonc.findings("host-under-deny", `allow_hosts = ["a.example.com"]
		deny_hosts = ["*.example.com"]`)
	found == [`policy.hcl:1:16: warning: this is allowed, but deny_hosts has "*.example.com"`]
}

test_allowed if {
	found := cordonc.findings("host-under-deny", `allow_hosts = ["*.example.com"]
		deny_hosts = ["a.example.com"]`)
	found == []
}
