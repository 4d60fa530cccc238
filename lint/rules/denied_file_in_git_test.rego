package cordonc.rules.denied_file_in_git_test

# An index of git's, in version 2, that tracks four keys.
index := concat("", array.concat([hex.decode("444952430000000200000004")], [entry(name) | some name in ["a.key", "b.key", "c.key", "d.key"]]))

entry(name) := concat("", [zeros(26), hex.decode("81a4"), zeros(32), hex.decode("0005"), name, zeros(5)])

zeros(bytes) := concat("", [hex.decode("00") | some _ in numbers.range(1, bytes)])

test_one_finding_for_each_deny if {
	found := cordonc.findings("denied-file-in-git", {
		"policy.hcl": `read_only = ["."]
		deny = ["**/*.key"]`,
		".git/config": "",
		".git/index": index,
	})
	found == ["policy.hcl:2:11: warning: git's history still contains what is denied here: a.key, b.key, c.key and more"]
}

test_nothing_tracked_is_denied if {
	found := cordonc.findings("denied-file-in-git", {
		"policy.hcl": `read_only = ["."]
		deny = ["**/*.pem"]`,
		".git/config": "",
		".git/index": index,
	})
	found == []
}
