package cordonc.rules.idle_endpoint_allow_test

test_opened if {
	found := cordonc.findings("idle-endpoint-allow", `endpoint "example.org:443" {
		  allow = ["GET /**"]
		}
		allow_hosts = ["example.org"]`)
	found == [`policy.hcl:1:10: warning: another entry allows requests that the allow of "example.org:443" leaves out`]
}

test_only_deny if {
	found := cordonc.findings("idle-endpoint-allow", `endpoint "example.org:443" {
		  deny = ["POST /**"]
		}
		allow_hosts = ["example.org"]`)
	found == []
}

test_alone if {
	found := cordonc.findings("idle-endpoint-allow", `endpoint "example.org:443" {
		  allow = ["GET /**"]
		}`)
	found == []
}
