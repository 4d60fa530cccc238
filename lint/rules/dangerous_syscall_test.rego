package cordonc.rules.dangerous_syscall_test

import data.cordonc.rules.dangerous_syscall as rule
import data.fixture

test_bpf if {
	count(rule.warn) == 1 with input as {"syscalls": {"permitted": {"bpf": fixture.at, "mount": fixture.at}}}
}

test_read if {
	count(rule.warn) == 0 with input as {"syscalls": {"permitted": {"read": fixture.at}}}
}
