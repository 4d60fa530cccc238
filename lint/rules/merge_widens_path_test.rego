package cordonc.rules.merge_widens_path_test

import data.cordonc.rules.merge_widens_path as rule
import data.fixture

test_narrowed_in_vain if {
	count(rule.warn) == 1 with input as fixture.granting("read_only", "/a", {"access": "write", "rivals": [fixture.grant("read_write", "/a", {"body": 2, "earlier": true})]})
}

test_widened_by_a_later_file if {
	count(rule.note) == 1 with input as fixture.granting("read_only", "/a", {"access": "write", "rivals": [fixture.grant("read_write", "/a", {"body": 2, "at": fixture.elsewhere})]})
}

test_widened_by_a_later_block if {
	count(rule.note) == 0 with input as fixture.granting("read_only", "/a", {"access": "write", "rivals": [fixture.grant("read_write", "/a", {"body": 2})]})
}

test_one_body if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a", {"access": "write", "rivals": [fixture.grant("read_write", "/a", {"earlier": true})]})
}
