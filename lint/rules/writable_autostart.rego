# METADATA
# title: writable-autostart
# description: The command can add programs that start when you log in to your desktop.
# custom:
#   why: what the command puts there runs outside the sandbox at the next login
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-autostart.paths.writable]
#   paths: [
#     ~/.config/autostart/, ~/.config/environment.d/, ~/.local/share/applications/,
#     ~/.local/share/dbus-1/, ~/.xinitrc, ~/.xprofile, ~/.xsession, /etc/xdg/autostart/,
#     ~/Library/LaunchAgents/, /Library/LaunchAgents/, /Library/LaunchDaemons/
#   ]
#   flagged: |
#     read_write = ["~/.config/autostart"]
#   better: |
#     read_write = ["~/.config/myapp"]
package cordonc.rules.writable_autostart

warn contains {
	"msg": sprintf("write access to %q includes autostart entries: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-autostart"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
