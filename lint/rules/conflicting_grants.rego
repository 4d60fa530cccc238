# METADATA
# title: conflicting-grants
# description: The same path is granted twice, in ways that contradict each other.
# custom:
#   why: only one of the grants can apply, and a reader cannot tell which
#   hint: keep the grant that you mean, and remove the other
#   needs: [tmpfs.rivals, mount.rivals, "read_only.rivals&origin=!preset", "read_write.rivals&origin=preset"]
#   flagged: |
#     read_only  = ["/srv/app"]
#     read_write = ["/srv/app"]
#   better: |
#     read_only  = ["/srv/app"]
#     read_write = ["/srv/app/cache"]
package cordonc.rules.conflicting_grants

deny contains {
	"msg": sprintf("%s is both %s and %s", [grant.path, role(rival), role(grant)]),
	"at": grant.at,
	"related": [{"msg": sprintf("%s here", [role(rival)]), "at": rival.at}],
} if {
	some list in ["read_only", "read_write", "tmpfs", "sockets", "devices", "mount"]
	some grant in input[list]
	some rival in grant.rivals
	rival.earlier
	role(rival) != role(grant)
	contradict(grant, rival)
}

role(grant) := sprintf("a %s mount of %s", [grant.kind, grant.from]) if grant.from

else := grant.kind

contradict(a, b) if "tmpfs" in {a.kind, b.kind}

contradict(a, b) if [a, b][_].from

# Grants of one body have one origin, so needs can leave out a preset's read_only that meets the user's read_write.
contradict(a, b) if {
	{a.kind, b.kind} == {"read_only", "read_write"}
	a.body == b.body
	a.body != 0
}
