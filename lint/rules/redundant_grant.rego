# METADATA
# title: redundant-grant
# description: A grant is already covered by a wider grant of the same kind, in the same file or block.
# custom:
#   why: the entry changes nothing, and a reader may think that the policy grants less than it does
#   hint: remove it, or narrow the wider one
#   needs: ["read_only.above.as_written&origin=!preset", "read_write.above.as_written&origin=!preset"]
#   idle: true
#   flagged: |
#     read_only = ["/opt/app", "/opt/app/lib"]
#   better: |
#     read_only = ["/opt/app"]
package cordonc.rules.redundant_grant

warn contains {
	"msg": sprintf("%q is already %s", [grant.written, kind]),
	"at": grant.at,
	"related": [{"msg": "granted here", "at": above.at}],
	"remove": removable(kind, grant),
} if {
	some kind in ["read_only", "read_write"]
	some grant in input[kind]
	above := grant.above
	above.kind == kind
	above.body == grant.body

	# Otherwise the one contains the other only on this machine, or for these variables.
	above.as_written
	grant.origin == "file"
	grant.access != "none"
	not above.from
	not grant.rivals
	not grant.ensure_dir
	not grant.on_host.linked
}

removable(kind, grant) if {
	grant.literal
	grant.above.literal
	not protects_under_flags(kind, grant)
} else := false

# After --rw on the project or in the home, this entry is all that keeps its path read-only.
protects_under_flags("read_only", grant) if not startswith(grant.written, "/")
