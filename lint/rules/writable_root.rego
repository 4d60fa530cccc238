# METADATA
# title: writable-root
# description: The whole file system can be modified.
# custom:
#   why: the command can change every file that its caller can, which leaves little of a sandbox
#   hint: make "/" read_only, and name the directories that the command writes to
#   paths: [/]
package cordonc.rules.writable_root

deny contains {"msg": sprintf("write access to %q covers the whole file system", [found.grant.written]), "at": found.grant.at} if {
	some found in input.watched["writable-root"]
	found.access == "write"
	not found.part
}
