# METADATA
# title: dangerous-syscall
# description: The policy allows a dangerous system call that the baseline denies.
# custom:
#   why: such calls expose large parts of the kernel to attack, or bypass the policy's limits on files
#   hint: leave it out, unless the command cannot work without it
#   needs: [syscalls.permitted]
#   flagged: |
#     syscalls {
#       allow = ["bpf"]
#     }
#   better: |
#     syscalls {
#       deny = ["ptrace"]
#     }
package cordonc.rules.dangerous_syscall

dangerous := {
	"add_key", "bpf", "delete_module", "finit_module", "fsmount", "fsopen", "init_module", "io_uring_setup",
	"ioperm", "iopl", "kexec_file_load", "kexec_load", "keyctl", "mount", "move_mount", "open_by_handle_at",
	"perf_event_open", "pidfd_getfd", "pivot_root", "reboot", "request_key", "setns", "swapon", "unshare", "userfaultfd",
}

warn contains {"msg": sprintf("this allows %s", [concat(", ", calls)]), "at": at} if {
	permitted := {call: input.syscalls.permitted[call] | some call in dangerous}
	some at in permitted
	calls := {call | permitted[call] == at}
}
