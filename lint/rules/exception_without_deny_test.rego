package cordonc.rules.exception_without_deny_test

test_alone if {
	found := cordonc.findings("exception-without-deny", `deny = ["/b"]
		deny_except = ["/a"]`)
	found == [`policy.hcl:2:18: warning: "/a" is an exception to no deny in the same body`]
}

test_under_a_deny if {
	found := cordonc.findings("exception-without-deny", `deny = ["/a"]
		deny_except = ["/a/b"]`)
	found == []
}
