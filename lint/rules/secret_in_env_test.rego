package cordonc.rules.secret_in_env_test

import data.cordonc.rules.secret_in_env as rule
import data.fixture

test_by_name if {
	count(rule.warn) == 1 with input as {"env": [fixture.named("API_TOKEN", {"value": "x7Kq2mVw9Lp4"})]}
}

test_by_prefix if {
	count(rule.warn) == 1 with input as {"env": [fixture.named("AUTH", {"value": concat("", ["ghp_", "abcdefghijklmnopqrstuvwx"])})]}
}

test_in_a_url if {
	count(rule.warn) == 1 with input as {"env": [fixture.named("DB", {"value": "postgres://app:x7Kq2mVw9Lp4@db.example.org/app"})]}
}

test_a_path if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("API_TOKEN", {"value": "/run/secrets/token"})]}
}

test_a_placeholder if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("API_TOKEN", {"value": "dummy-for-the-tests"})]}
}

test_another_name if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("TOKENIZER", {"value": "sentencepiece-large"})]}
}
