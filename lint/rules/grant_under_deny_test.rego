package cordonc.rules.grant_under_deny_test

test_denied if {
	found := cordonc.findings("grant-under-deny", `read_only = ["/a/b"]
		deny = ["/a"]`)
	found == [`policy.hcl:1:14: warning: "/a/b" is granted, but denied`]
}

test_open if {
	found := cordonc.findings("grant-under-deny", `read_only = ["/a"]
		deny = ["/a/b"]`)
	found == []
}

test_a_presets_grant if {
	found := cordonc.findings("grant-under-deny", {
		"policy.hcl": `use "rust" {}
		deny = ["~/.rustup"]`,
		"~/.rustup/settings.toml": "",
	})
	found == []
}
