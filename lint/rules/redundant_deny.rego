# METADATA
# title: redundant-deny
# description: A deny or deny_write entry is already covered by a wider one in the same file.
# custom:
#   why: the entry changes nothing, and a reader may think that the rest of the wider path is unprotected
#   hint: remove it, or narrow the wider one
#   needs: ["*.covered_by&at.file=!preset:*"]
#   idle: true
#   flagged: |
#     deny = ["~/.ssh", "~/.ssh/id_ed25519"]
#   better: |
#     deny = ["~/.ssh"]
package cordonc.rules.redundant_deny

note contains {
	"msg": sprintf("%q is already covered by %q", [entry.written, entry.covered_by.written]),
	"at": entry.at,
	"related": [{"msg": "covered here", "at": entry.covered_by.at}],
} if {
	some list in ["deny", "deny_write"]
	some entry in input[list]
	entry.covered_by.at.file == entry.at.file
	not startswith(entry.at.file, "preset:")
}
