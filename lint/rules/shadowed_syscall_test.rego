package cordonc.rules.shadowed_syscall_test

import data.cordonc.rules.shadowed_syscall as rule
import data.fixture

test_same_file if {
	count(rule.warn) == 1 with input as {"syscalls": {"allow": [fixture.named("ptrace", {})], "deny": [fixture.named("ptrace", {})], "blocked": {"ptrace": fixture.at}}}
}

test_another_file if {
	count(rule.warn) == 0 with input as {"syscalls": {"allow": [fixture.named("ptrace", {})], "deny": [fixture.named("ptrace", {})], "blocked": {"ptrace": fixture.elsewhere}}}
}

test_another_call if {
	count(rule.warn) == 0 with input as {"syscalls": {"allow": [fixture.named("ptrace", {})], "deny": [fixture.named("bpf", {})], "blocked": {"bpf": fixture.at}}}
}
