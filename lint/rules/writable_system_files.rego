# METADATA
# title: writable-system-files
# description: The command can change your machine's libraries, user accounts or kernel settings.
# custom:
#   why: if root starts the sandbox, the command can take over the machine
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-system-files.paths.writable]
#   paths: [
#     /etc/passwd, /etc/shadow, /etc/group, /etc/sudoers, /etc/sudoers.d/, /etc/pam.d/,
#     /etc/ld.so.preload, /etc/ld.so.conf.d/, /usr/lib, /usr/local/lib, /lib, /boot/, /sys/,
#     /etc/ssh/, /etc/apt/, /etc/udev/, /etc/init.d/, /etc/docker/, /var/lib/docker, /Applications/
#   ]
#   flagged: |
#     read_write = ["/etc/sudoers.d"]
#   better: |
#     read_write = ["/etc/myapp"]
package cordonc.rules.writable_system_files

warn contains {
	"msg": sprintf("write access to %q includes system files: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-system-files"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
