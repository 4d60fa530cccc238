package cordonc.rules.dangerous_syscall_test

test_bpf if {
	found := cordonc.findings("dangerous-syscall", `syscalls {
		  allow = ["bpf", "mount"]
		}`)
	found == [
		"policy.hcl:2:14: warning: this allows bpf",
		"policy.hcl:2:21: warning: this allows mount",
	]
}

test_read if {
	found := cordonc.findings("dangerous-syscall", `syscalls {
		  allow = ["read"]
		}`)
	found == []
}
