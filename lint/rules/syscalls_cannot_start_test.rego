package cordonc.rules.syscalls_cannot_start_test

test_no_mmap if {
	found := cordonc.findings("syscalls-cannot-start", `syscalls {
		  deny = ["mmap"]
		}`)
	found == ["policy.hcl:2:13: warning: an ordinary program cannot start without mmap"]
}

test_no_ptrace if {
	found := cordonc.findings("syscalls-cannot-start", `syscalls {
		  deny = ["ptrace"]
		}`)
	found == []
}
