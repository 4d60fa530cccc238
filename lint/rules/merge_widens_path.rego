# METADATA
# title: merge-widens-path
# description: One part of the policy makes a path read-only, but another part makes it writable.
# custom:
#   why: when different files or blocks grant the same path, read_write wins, whatever the order
#   hint: to keep the path read-only, add it to deny_write
#   needs: ["read_only.rivals&origin=file"]
#   flagged: |
#     read_write = ["/srv/app"]
#     program "cat" {
#       read_only = ["/srv/app"]
#     }
#   better: |
#     read_only = ["/srv/app"]
#     program "make" {
#       read_write = ["/srv/app"]
#     }
package cordonc.rules.merge_widens_path

# The later entry was meant to narrow the earlier one.
warn contains pair.finding if {
	some pair in pairs
	pair.rival.earlier
}

note contains pair.finding if {
	some pair in pairs
	not pair.rival.earlier
	pair.rival.at.file != pair.finding.at.file
}

pairs contains {"rival": rival, "finding": {
	"msg": sprintf("%q is read_only here, but the merged policy can write to it", [grant.written]),
	"at": grant.at,
	"related": [{"msg": "read_write here", "at": rival.at}],
}} if {
	some grant in input.read_only
	grant.access == "write"
	grant.origin == "file"
	some rival in grant.rivals
	rival.kind == "read_write"
	rival.body != grant.body
	not rival.from
}
