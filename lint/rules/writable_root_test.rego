package cordonc.rules.writable_root_test

import data.cordonc.rules.writable_root as rule
import data.fixture

test_writable if {
	count(rule.deny) == 1 with input as fixture.reaching("writable-root", "/", {"path": "/", "writable": true})
}

test_read_only if {
	count(rule.deny) == 0 with input as fixture.reaching("writable-root", "/", {"path": "/"})
}
