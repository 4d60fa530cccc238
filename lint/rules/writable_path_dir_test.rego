package cordonc.rules.writable_path_dir_test

import data.cordonc.rules.writable_path_dir as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-path-dir", "~/.local", {"path": "~/.local/bin", "writable": true})
}

test_callers_path if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-path-dir", "/opt", {"path": "$PATH", "writable": true})
}

test_project if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-path-dir", ".", {"path": "$PATH", "writable": true})
}

test_subdirectory if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-path-dir", "~/bin/logs", {"path": "~/bin", "writable": true, "part": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-path-dir", "~/.local", {"path": "~/.local/bin"})
}
