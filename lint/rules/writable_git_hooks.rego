# METADATA
# title: writable-git-hooks
# description: The command can change the hooks or configuration of a git repository.
# custom:
#   why: these files can name programs, which git runs the next time you use it outside the sandbox
#   hint: add use "git" {}, or add ".git" to deny_write
#   needs: [watched.writable-git-hooks.paths.writable]
#   paths: [.git/hooks, .git/config]
#   given: [.git/config]
#   flagged: |
#     read_write = ["."]
#   better: |
#     read_write = ["."]
#     deny_write = [".git"]
package cordonc.rules.writable_git_hooks

warn contains {
	"msg": sprintf("write access to %q includes files that make git run commands: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-git-hooks"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
