package cordonc.rules.ask_allows_sensitive_test

import data.cordonc.rules.ask_allows_sensitive as rule

test_credentials if {
	count(rule.warn) == 1 with input as {"ask": {"path": [{"match": "~/.*", "opens": [{"rule": "readable-credentials", "path": "~/.ssh"}], "at": {}}]}}
}

test_written_startup_file if {
	count(rule.warn) == 1 with input as {"ask": {"path": [{"match": "~/.*", "opens": [{"rule": "writable-startup-file", "path": "~/.bashrc", "writable": true}], "at": {}}]}}
}

test_read_startup_file if {
	count(rule.warn) == 0 with input as {"ask": {"path": [{"match": "~/.*", "opens": [{"rule": "writable-startup-file", "path": "~/.bashrc"}], "at": {}}]}}
}
