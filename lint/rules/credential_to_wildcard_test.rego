package cordonc.rules.credential_to_wildcard_test

test_wildcard if {
	found := cordonc.findings("credential-to-wildcard", `endpoint "*.example.org:443" {
		  credential "TOKEN" {}
		}`)
	found == [`policy.hcl:2:16: warning: TOKEN is sent to any host that "*.example.org" matches`]
}

test_one_host if {
	found := cordonc.findings("credential-to-wildcard", `endpoint "example.org:443" {
		  credential "TOKEN" {}
		}`)
	found == []
}

test_no_credential if {
	found := cordonc.findings("credential-to-wildcard", `endpoint "*.example.org:443" {
		  allow = ["GET /**"]
		}`)
	found == []
}
