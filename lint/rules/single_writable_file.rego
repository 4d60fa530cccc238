# METADATA
# title: single-writable-file
# description: A writable grant names a single file instead of a directory.
# custom:
#   why: editors and many tools save by renaming a new file over the old one, which fails when the sandbox mounts that file alone
#   hint: grant the directory that contains the file
#   needs: [read_write.on_host.is_file]
#   given: [notes/todo.txt]
#   flagged: |
#     read_write = ["notes/todo.txt"]
#   better: |
#     read_write = ["notes"]
package cordonc.rules.single_writable_file

warn contains {"msg": sprintf("%q is a single file, which can be changed only in place", [grant.written]), "at": grant.at} if {
	some grant in input.read_write
	grant.on_host.is_file
	grant.access == "write"
	grant.origin != "preset"

	# These are appended to.
	not strings.any_suffix_match(grant.path, [".log", ".jsonl", "history"])
}
