# METADATA
# title: grant-under-deny
# description: A granted path is inside a denied path.
# custom:
#   why: no grant overrides a deny, so the command cannot use the path
#   hint: remove the grant, or add the path to deny_except beside the deny
#   needs: ["*.denied_by"]
#   idle: true
#   flagged: |
#     read_only = ["~/.ssh/known_hosts"]
#     deny      = ["~/.ssh"]
#   better: |
#     read_only   = ["~/.ssh/known_hosts"]
#     deny        = ["~/.ssh"]
#     deny_except = ["~/.ssh/known_hosts"]
package cordonc.rules.grant_under_deny

warn contains {
	"msg": sprintf("%q is granted, but denied", [grant.written]),
	"at": grant.at,
	"related": [{"msg": "denied here", "at": grant.denied_by.at}],
} if {
	some list in ["read_only", "read_write", "tmpfs", "sockets", "devices", "mount"]
	some grant in input[list]

	# To deny is the only way to refuse part of a preset.
	grant.origin != "preset"
}
