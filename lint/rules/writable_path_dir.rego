# METADATA
# title: writable-path-dir
# description: The command can write to a directory where shells look for programs, such as one on PATH.
# custom:
#   why: the command can plant a program named ls or sudo, which later runs outside the sandbox
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-path-dir.paths.writable]
#   paths: [
#     ~/bin/, ~/.local/bin/, ~/.cargo/bin/, ~/go/bin/, /bin/, /sbin/, /usr/bin/, /usr/sbin/,
#     /usr/local/bin/, /usr/local/sbin/, /opt/homebrew/bin/, $PATH
#   ]
#   flagged: |
#     read_write = ["~/.local/bin"]
#   better: |
#     read_only = ["~/.local/bin"]
package cordonc.rules.writable_path_dir

warn contains {
	"msg": sprintf("write access to %q includes programs on PATH: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-path-dir"]
	not found.grant.holds_home
	paths := sort({shown(item, found.grant) | some item in found.paths; item.writable; holds_programs(item)})
	paths != []
}

holds_programs(item) if not item.part

holds_programs(item) if item.on_host.is_file

shown(item, _) := item.path if item.path != "$PATH"

# A project's own .venv/bin is as much its code as the rest of it.
shown(item, grant) := item.source if {
	item.path == "$PATH"
	substring(grant.written, 0, 1) in {"/", "~"}
}
