package cordonc.rules.syscalls_cannot_start_test

import data.cordonc.rules.syscalls_cannot_start as rule
import data.fixture

test_no_execve if {
	count(rule.warn) == 1 with input as {"syscalls": {"blocked": {"execve": fixture.at, "mmap": fixture.at}}}
}

test_no_ptrace if {
	count(rule.warn) == 0 with input as {"syscalls": {"blocked": {"ptrace": fixture.at}}}
}
