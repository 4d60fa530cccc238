package cordonc.rules.single_writable_file_test

import data.cordonc.rules.single_writable_file as rule
import data.fixture

test_a_file if {
	count(rule.warn) == 1 with input as fixture.granting("read_write", "/a.txt", {"access": "write", "on_host": {"is_file": true}})
}

test_a_log if {
	count(rule.warn) == 0 with input as fixture.granting("read_write", "/a.log", {"access": "write", "on_host": {"is_file": true}})
}

test_a_directory if {
	count(rule.warn) == 0 with input as fixture.granting("read_write", "/a", {"access": "write"})
}
