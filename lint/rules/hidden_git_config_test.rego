package cordonc.rules.hidden_git_config_test

import data.cordonc.rules.hidden_git_config as rule
import data.fixture

test_hidden if {
	count(rule.warn) == 1 with input as {"repositories": [{"grant": fixture.grant("read_write", ".", {}), "hidden": ["/srv/hooks"]}]}
}

test_plain if {
	count(rule.warn) == 0 with input as {"repositories": [{"grant": fixture.grant("read_write", ".", {})}]}
}
