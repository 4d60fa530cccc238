package cordonc.rules.hidden_git_config_test

test_hidden if {
	found := cordonc.findings("hidden-git-config", {
		"policy.hcl": `read_write = ["."]
		deny = ["tools"]`,
		".git/config": `[core] hooksPath = tools/hooks`,
		"tools/hooks/pre-commit": "",
	})
	found == [`policy.hcl:1:15: warning: git in "." will run without tools/hooks`]
}

test_plain if {
	found := cordonc.findings("hidden-git-config", {
		"policy.hcl": `read_write = ["."]`,
		".git/config": `[core] hooksPath = tools/hooks`,
		"tools/hooks/pre-commit": "",
	})
	found == []
}
