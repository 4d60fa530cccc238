package cordonc.rules.working_dir_inaccessible_test

import data.cordonc.rules.working_dir_inaccessible as rule
import data.fixture

test_outside_every_grant if {
	count(rule.deny) == 1 with input as {"working_dir": {"written": "/srv", "at": fixture.at}}
}

test_under_a_deny if {
	count(rule.deny) == 1 with input as {"working_dir": {"written": "/srv", "grant": {}, "denied_by": {"at": fixture.at}, "at": fixture.at}}
}

test_a_file if {
	count(rule.deny) == 1 with input as {"working_dir": {"written": "/srv", "grant": {}, "on_host": {"is_file": true}, "at": fixture.at}}
}

test_granted if {
	count(rule.deny) == 0 with input as {"working_dir": {"written": "/srv", "grant": {}, "at": fixture.at}}
}
