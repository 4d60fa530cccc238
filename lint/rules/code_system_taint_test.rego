package cordonc.rules.code_system_taint_test

import data.cordonc.rules.code_system_taint as rule
import data.fixture

test_system if {
	count(rule.warn) == 1 with input as fixture.calling({"taint": "system"})
}

test_ordinary if {
	count(rule.warn) == 0 with input as fixture.calling({"taint": "io"})
}
