package cordonc.rules.loader_variable_test

import data.cordonc.rules.loader_variable as rule
import data.fixture

test_passed if {
	count(rule.warn) == 1 with input as {"pass_env": [fixture.named("LD_LIBRARY_PATH", {})], "unset_env": []}
}

test_set if {
	count(rule.warn) == 1 with input as {"env": [fixture.named("LD_PRELOAD", {"value": "/opt/a.so"})]}
}

test_fixed_search_path if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("LD_LIBRARY_PATH", {"value": "/opt/lib"})]}
}

test_linker_flags if {
	count(rule.warn) == 0 with input as {"pass_env": [fixture.named("LDFLAGS", {})], "unset_env": []}
}
