package cordonc.rules.shadowed_syscall_test

test_same_file if {
	found := cordonc.findings("shadowed-syscall", `syscalls {
		  allow = ["ptrace"]
		  deny = ["ptrace"]
		}`)
	found == ["policy.hcl:2:14: warning: ptrace is allowed, but denied"]
}

test_another_file if {
	found := cordonc.findings("shadowed-syscall", {
		"policy.hcl": `use "./base.hcl" {}
		syscalls {
		  allow = ["ptrace"]
		}`,
		"base.hcl": `syscalls { deny = ["ptrace"] }`,
	})
	found == []
}

test_another_call if {
	found := cordonc.findings("shadowed-syscall", `syscalls {
		  allow = ["ptrace"]
		  deny = ["bpf"]
		}`)
	found == []
}
