package cordonc.rules.code_only_narrows_nothing_test

import data.cordonc.rules.code_only_narrows_nothing as rule
import data.fixture

allowing(more) := {"code": {"elixir": {"helpers": [], "allow": [fixture.named("File.cd/1", object.union({"module": "File"}, more))]}}}

test_whole_module if {
	count(rule.note) == 1 with input as allowing({"taint": "io", "whole_module": fixture.elsewhere})
}

test_ordinary if {
	count(rule.note) == 0 with input as allowing({"taint": "io"})
}
