package cordonc.rules.writable_git_hooks_test

test_writable if {
	found := cordonc.findings("writable-git-hooks", {
		"policy.hcl": `read_write = ["."]`,
		".git/config": "",
	})
	found == [`policy.hcl:1:15: warning: write access to "." includes files that make git run commands: .git/hooks, .git/config`]
}

test_read_only if {
	found := cordonc.findings("writable-git-hooks", {
		"policy.hcl": `read_only = ["."]`,
		".git/config": "",
	})
	found == []
}
