package cordonc.rules.code_allows_nothing_test

import data.cordonc.rules.code_allows_nothing as rule
import data.fixture

test_refused if {
	count(rule.warn) == 1 with input as fixture.calling({"refused": "its taint is system"})
}

test_ordinary if {
	count(rule.warn) == 0 with input as fixture.calling({"taint": "io"})
}
