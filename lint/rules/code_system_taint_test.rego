package cordonc.rules.code_system_taint_test

import data.cordonc.rules.code_system_taint as rule
import data.fixture

allowing(more) := {"code": {"elixir": {"helpers": [], "allow": [fixture.named("File.cd/1", object.union({"module": "File"}, more))]}}}

test_system if {
	count(rule.warn) == 1 with input as allowing({"taint": "system"})
}

test_ordinary if {
	count(rule.warn) == 0 with input as allowing({"taint": "io"})
}
