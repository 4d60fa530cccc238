# METADATA
# title: raw-device
# description: The command can use a device file for a disk, for memory, or for input such as the keyboard.
# custom:
#   why: the device gives direct access to files, memory or key presses, whatever the rest of the policy says
#   hint: grant the files that the command needs, and not the device that contains them
#   needs: [devices]
#   flagged: |
#     devices = ["/dev/sda"]
#   better: |
#     devices = ["/dev/kvm"]
package cordonc.rules.raw_device

patterns := [
	`^/dev/(k?mem|port|uinput|console|tty[0-9]+|vcs[au]?[0-9]*|hidraw[0-9]+)$`,
	`^/dev/(([shv]|xv)d[a-z]+[0-9]*|(nvme|mmcblk|md|dm-|loop|r?disk)[0-9].*)$`,
	`^/dev/(input|mapper|disk|block)(/|$)`,
]

warn contains {"msg": sprintf("%q is a raw device", [grant.written]), "at": grant.at} if {
	some grant in input.devices
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
