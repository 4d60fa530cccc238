# METADATA
# title: working-dir-inaccessible
# description: working_dir is not a directory that the policy grants.
# custom:
#   why: the command would fail to start, or would start in an empty directory instead of the real one
#   needs: ["working_dir.!grant", working_dir.denied_by, working_dir.on_host.is_file]
#   flagged: |
#     read_write  = ["/srv/app"]
#     working_dir = "/srv"
#   better: |
#     read_write  = ["/srv/app"]
#     working_dir = "/srv/app"
package cordonc.rules.working_dir_inaccessible

dir := input.working_dir

deny contains {
	"msg": sprintf("working_dir %q is not in any of the policy's grants", [dir.written]),
	"hint": sprintf("add %q to read_only, read_write or tmpfs", [dir.written]),
	"at": dir.at,
} if {
	not dir.grant
	not dir.denied_by
}

deny contains {
	"msg": sprintf("working_dir %q is under a deny", [dir.written]),
	"hint": "start somewhere else: no grant overrides a deny",
	"at": dir.at,
	"related": [{"msg": "denied here", "at": dir.denied_by.at}],
} if dir.denied_by

deny contains {
	"msg": sprintf("working_dir %q is a file", [dir.written]),
	"hint": "name the directory that contains it",
	"at": dir.at,
} if {
	dir.on_host.is_file
	dir.grant
}
