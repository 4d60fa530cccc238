package cordonc.rules.loader_variable_test

test_passed if {
	found := cordonc.findings("loader-variable", `pass_env = ["LD_LIBRARY_PATH"]`)
	found == ["policy.hcl:1:13: warning: LD_LIBRARY_PATH lets the caller's environment load code into every program"]
}

test_set if {
	found := cordonc.findings("loader-variable", `env = { LD_PRELOAD = "/opt/a.so" }`)
	found == ["policy.hcl:1:9: warning: LD_PRELOAD loads code into every program"]
}

test_fixed_search_path if {
	found := cordonc.findings("loader-variable", `env = { LD_LIBRARY_PATH = "/opt/lib" }`)
	found == []
}

test_linker_flags if {
	found := cordonc.findings("loader-variable", `pass_env = ["LDFLAGS"]`)
	found == []
}
