package cordonc.rules.broad_pass_env_test

import data.cordonc.rules.broad_pass_env as rule
import data.fixture

test_everything if {
	count(rule.warn) == 1 with input as {"pass_env": [fixture.named("*", {"wildcard": true})], "unset_env": []}
}

test_a_suffix if {
	count(rule.warn) == 1 with input as {"pass_env": [fixture.named("*_TOKEN", {"wildcard": true})], "unset_env": []}
}

test_a_vendor if {
	count(rule.note) == 1 with input as {"pass_env": [fixture.named("AWS_*", {"wildcard": true})], "unset_env": []}
}

test_locale if {
	count(rule.note) == 0 with input as {"pass_env": [fixture.named("LC_*", {"wildcard": true})], "unset_env": []}
}

test_by_name if {
	count(rule.note) == 0 with input as {"pass_env": [fixture.named("GH_TOKEN", {})], "unset_env": []}
}

test_unset_again if {
	count(rule.note) == 0 with input as object.union({"pass_env": [fixture.named("AWS_*", {"wildcard": true})], "unset_env": []}, {"unset_env": [{"name": "*_SECRET_*"}]})
}
