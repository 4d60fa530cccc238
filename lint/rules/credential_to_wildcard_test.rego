package cordonc.rules.credential_to_wildcard_test

import data.cordonc.rules.credential_to_wildcard as rule
import data.fixture

test_wildcard if {
	count(rule.warn) == 1 with input as fixture.endpoint({"wildcard": true, "credential": [fixture.named("TOKEN", {})]})
}

test_one_host if {
	count(rule.warn) == 0 with input as fixture.endpoint({"credential": [fixture.named("TOKEN", {})]})
}

test_no_credential if {
	count(rule.warn) == 0 with input as fixture.endpoint({"wildcard": true})
}
