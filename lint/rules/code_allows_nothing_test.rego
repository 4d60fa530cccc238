package cordonc.rules.code_allows_nothing_test

import data.cordonc.rules.code_allows_nothing as rule
import data.fixture

allowing(more) := {"code": {"elixir": {"helpers": [], "allow": [fixture.named("File.cd/1", object.union({"module": "File"}, more))]}}}

test_refused if {
	count(rule.warn) == 1 with input as allowing({"refused": "its taint is system"})
}

test_ordinary if {
	count(rule.warn) == 0 with input as allowing({"taint": "io"})
}
