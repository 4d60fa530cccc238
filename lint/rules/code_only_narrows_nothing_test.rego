package cordonc.rules.code_only_narrows_nothing_test

import data.cordonc.rules.code_only_narrows_nothing as rule
import data.fixture

test_whole_module if {
	count(rule.note) == 1 with input as fixture.calling({"taint": "io", "whole_module": fixture.elsewhere})
}

test_ordinary if {
	count(rule.note) == 0 with input as fixture.calling({"taint": "io"})
}
