# METADATA
# title: shadowed-syscall
# description: A system call is both allowed and denied by name in one file.
# custom:
#   why: a deny outranks an allow, so the call fails
#   hint: remove one of the two
#   needs: [syscalls.allow]
#   idle: true
#   flagged: |
#     syscalls {
#       allow = ["ptrace"]
#       deny  = ["ptrace"]
#     }
#   better: |
#     syscalls {
#       deny = ["ptrace"]
#     }
package cordonc.rules.shadowed_syscall

warn contains {
	"msg": sprintf("%s is allowed, but denied", [entry.name]),
	"at": entry.at,
	"related": [{"msg": "denied here", "at": denied}],
} if {
	some entry in input.syscalls.allow
	denied := input.syscalls.blocked[entry.name]
	denied.file == entry.at.file
	denied != object.get(input.syscalls, ["default", "at"], null)
}
