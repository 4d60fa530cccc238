# METADATA
# title: shadowed-syscall
# description: One file both allows and denies the same system call by name.
# custom:
#   why: a deny overrides an allow, so the call fails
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
