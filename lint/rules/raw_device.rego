# METADATA
# title: raw-device
# description: A disk, memory or input device is usable.
# custom:
#   why: it gives access to files, memory or key presses that no other entry of the policy governs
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
