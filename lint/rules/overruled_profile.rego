# METADATA
# title: overruled-profile
# description: A seccomp profile (a JSON file of syscall rules) allows a system call that the baseline denies.
# custom:
#   why: a profile cannot override the baseline, so the call still fails
#   hint: list the calls that the command needs under allow, in the syscalls block
#   needs: [syscalls.overruled]
#   given: ['namespaces.json={"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["unshare"], "action": "SCMP_ACT_ALLOW"}]}']
#   flagged: |
#     syscalls {
#       profile = "namespaces.json"
#     }
#   better: |
#     syscalls {
#       profile = "namespaces.json"
#
#       # cordonc:ignore dangerous-syscall the tests make user namespaces
#       allow = ["unshare"]
#     }
package cordonc.rules.overruled_profile

warn contains {
	"msg": sprintf("the baseline denies what this profile allows: %s", [concat(", ", calls)]),
	"at": profile.at,
} if {
	some profile in input.syscalls.profile
	calls := {entry.name | some entry in input.syscalls.overruled; entry.at == profile.at}
	count(calls) > 0
}
