package cordonc.rules.cancelled_deny_test

test_covered if {
	found := cordonc.findings("cancelled-deny", `deny = ["/a/b"]
		deny_except = ["/a"]`)
	found == [`policy.hcl:1:9: warning: the exception "/a" cancels the deny of "/a/b"`]
}

test_in_force if {
	found := cordonc.findings("cancelled-deny", `deny = ["/a"]
		deny_except = ["/a/b"]`)
	found == []
}
