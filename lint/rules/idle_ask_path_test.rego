package cordonc.rules.idle_ask_path_test

import data.cordonc.rules.idle_ask_path as rule

test_deny_in_a_grant if {
	count(rule.warn) == 1 with input as {"ask": {"path": [{"match": "/usr/.*", "read": "deny", "write": "ask", "inside": {"path": "/usr", "kind": "read_only"}, "at": {}}]}}
}

test_allow_in_a_grant if {
	count(rule.warn) == 0 with input as {"ask": {"path": [{"match": "/usr/.*", "read": "allow", "write": "ask", "inside": {"path": "/usr", "kind": "read_only"}, "at": {}}]}}
}

test_outside if {
	count(rule.warn) == 1 with input as {"ask": {"path": [{"match": "/usr/.*", "outside": true, "at": {}}]}}
}
