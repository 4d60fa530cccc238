# METADATA
# title: writable-root
# description: The command can write to the whole file system.
# custom:
#   why: the command can change every file that you can, so the sandbox protects very little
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
