package cordonc.rules.broad_pass_env_test

test_everything if {
	found := cordonc.findings("broad-pass-env", `pass_env = ["*"]`)
	found == [`policy.hcl:1:13: warning: "*" passes secrets such as ANTHROPIC_API_KEY`]
}

test_a_suffix if {
	found := cordonc.findings("broad-pass-env", `pass_env = ["*_TOKEN"]`)
	found == [`policy.hcl:1:13: warning: "*_TOKEN" passes secrets such as CARGO_REGISTRY_TOKEN`]
}

test_a_vendor if {
	found := cordonc.findings("broad-pass-env", `pass_env = ["AWS_*"]`)
	found == [`policy.hcl:1:13: note: "AWS_*" passes secrets such as AWS_SECRET_ACCESS_KEY`]
}

test_locale_and_names if {
	found := cordonc.findings("broad-pass-env", `pass_env = ["LC_*", "GH_TOKEN"]`)
	found == []
}

test_unset_again if {
	found := cordonc.findings("broad-pass-env", `pass_env = ["AWS_*"]
		unset_env = ["*_SECRET_*"]`)
	found == []
}
