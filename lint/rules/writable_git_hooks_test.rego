package cordonc.rules.writable_git_hooks_test

import data.cordonc.rules.writable_git_hooks as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-git-hooks", ".", {"path": ".git/hooks", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-git-hooks", ".", {"path": ".git/hooks"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-git-hooks", "~", {"path": ".git/hooks", "writable": true})
}
