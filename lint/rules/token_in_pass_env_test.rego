package cordonc.rules.token_in_pass_env_test

test_token if {
	found := cordonc.findings("token-in-pass-env", `pass_env = ["GH_TOKEN"]
		allow_hosts = ["example.org"]`)
	found == ["policy.hcl:1:13: warning: the command has GH_TOKEN, which an endpoint could add to its requests instead"]
}

test_no_network if {
	found := cordonc.findings("token-in-pass-env", `pass_env = ["GH_TOKEN"]`)
	found == []
}

test_kept_outside if {
	found := cordonc.findings("token-in-pass-env", `pass_env = ["GH_TOKEN"]
		endpoint "example.org:443" {
		  credential "GH_TOKEN" {}
		}`)
	found == []
}

test_other_variables if {
	found := cordonc.findings("token-in-pass-env", `pass_env = ["EDITOR", "MAX_TOKENS", "AWS_SESSION_TOKEN"]
		allow_hosts = ["example.org"]`)
	found == []
}
