# METADATA
# title: writable-systemd-unit
# description: The command can add or change systemd units, which define services.
# custom:
#   why: systemd starts them outside the sandbox
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-systemd-unit.paths.writable]
#   paths: [
#     ~/.config/systemd/, ~/.local/share/systemd/, /etc/systemd/, /run/systemd/system/, /usr/lib/systemd/,
#     /usr/local/lib/systemd/
#   ]
#   flagged: |
#     read_write = ["~/.config/systemd/user"]
#   better: |
#     read_only = ["~/.config/systemd/user"]
package cordonc.rules.writable_systemd_unit

warn contains {
	"msg": sprintf("write access to %q includes systemd units: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-systemd-unit"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
