# METADATA
# title: shadowed-write
# description: A path that is granted for writing is inside a deny_write path.
# custom:
#   why: no grant overrides deny_write, so the command cannot write there
#   hint: move the outer path from deny_write to read_only, which a deeper grant can override
#   needs: ["*.write_denied_by&origin=!preset"]
#   idle: true
#   flagged: |
#     read_write = ["/srv/app/cache"]
#     deny_write = ["/srv/app"]
#   better: |
#     read_only  = ["/srv/app"]
#     read_write = ["/srv/app/cache"]
package cordonc.rules.shadowed_write

warn contains {
	"msg": sprintf("%q is granted for writing, but cannot be written", [grant.written]),
	"at": grant.at,
	"related": [{"msg": "writing is denied here", "at": grant.write_denied_by.at}],
} if {
	some list in ["read_write", "tmpfs", "sockets", "devices", "mount"]
	some grant in input[list]
	grant.kind != "read_only"
	grant.origin != "preset"
}
