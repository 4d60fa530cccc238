# METADATA
# title: writable-home
# description: The command can write to a whole home directory.
# custom:
#   why: anything added to a file such as ~/.bashrc later runs outside the sandbox
#   hint: name the directories that the command needs, such as "~/.cache/go-build"
#   needs: [watched.writable-home.paths.writable]
#   paths: ["~", /home, /root, /Users]
#   flagged: |
#     read_write = ["~"]
#   better: |
#     read_write = ["~/.cache/go-build"]
package cordonc.rules.writable_home

deny contains {"msg": sprintf("write access to %q covers a whole home directory", [found.grant.written]), "at": found.grant.at} if {
	some found in input.watched["writable-home"]
	found.paths[_].writable

	# writable-root has the first, and the gap tmpfs-on-host the second.
	found.grant.path != "/"
	found.grant.kind != "tmpfs"
}
