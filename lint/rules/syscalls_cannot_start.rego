# METADATA
# title: syscalls-cannot-start
# description: The policy blocks a system call that nearly every program needs in order to start.
# custom:
#   why: the syscall filter applies before the command starts, so the command fails at once
#   hint: allow "@system-service", and take out what is not wanted with except
#   needs: [syscalls.blocked]
#   flagged: |
#     syscalls {
#       default = "deny"
#       allow   = ["read", "write"]
#     }
#   better: |
#     syscalls {
#       default = "deny"
#       allow   = ["@system-service"]
#     }
package cordonc.rules.syscalls_cannot_start

# What it takes to be executed, to load shared libraries, and to exit.
essential := {"close", "execve", "exit_group", "mmap", "mprotect", "openat", "read"}

warn contains {"msg": sprintf("an ordinary program cannot start without %s", [concat(", ", calls)]), "at": at} if {
	blocked := {call: input.syscalls.blocked[call] | some call in essential}
	some at in blocked
	calls := {call | blocked[call] == at}
}
