package cordonc.rules.credential_in_git_config_test

import data.cordonc.rules.credential_in_git_config as rule
import data.fixture

test_header if {
	count(rule.warn) == 1 with input as {"repositories": [{"grant": fixture.grant("read_only", ".", {}), "credential": "http.extraheader"}]}
}

test_plain if {
	count(rule.warn) == 0 with input as {"repositories": [{"grant": fixture.grant("read_only", ".", {})}]}
}
