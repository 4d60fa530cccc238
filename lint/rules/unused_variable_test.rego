package cordonc.rules.unused_variable_test

test_variable if {
	found := cordonc.findings("unused-variable", `variable "a" { default = "b" }`)
	found == [`policy.hcl:1:10: warning: the variable "a" is never used`]
}

test_local if {
	found := cordonc.findings("unused-variable", `locals { a = "b" }`)
	found == [`policy.hcl:1:10: warning: the local "a" is never used`]
}

test_used if {
	found := cordonc.findings("unused-variable", `locals { a = "/b" }
		read_only = [local.a]`)
	found == []
}
