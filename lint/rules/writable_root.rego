# METADATA
# title: writable-root
# description: The whole file system can be modified.
# custom:
#   why: the command can change every file that its caller can, which leaves little of a sandbox
#   hint: name the directories that the command writes to
#   needs: [watched.writable-root.paths.writable]
#   paths: [/]
#   flagged: |
#     read_write = ["/"]
#   better: |
#     read_write = ["/srv/app"]
package cordonc.rules.writable_root

deny contains {"msg": sprintf("write access to %q covers the whole file system", [found.grant.written]), "at": found.grant.at} if {
	some found in input.watched["writable-root"]
	found.paths[_].writable
}
