package cordonc.rules.credential_in_git_config_test

test_header if {
	found := cordonc.findings("credential-in-git-config", {
		"policy.hcl": `read_only = ["."]`,
		".git/config": `[http] extraHeader = Authorization: dummy`,
	})
	found == [`policy.hcl:1:14: warning: the git configuration of "." contains a credential: http.extraheader`]
}

test_plain if {
	found := cordonc.findings("credential-in-git-config", {
		"policy.hcl": `read_only = ["."]`,
		".git/config": `[core] bare = false`,
	})
	found == []
}
