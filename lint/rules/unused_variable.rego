# METADATA
# title: unused-variable
# description: The policy declares a variable or local that it never uses.
# custom:
#   why: someone who sets it will expect an effect, but nothing changes
#   hint: use it or remove it
#   needs: [unused]
#   flagged: |
#     variable "cache" { default = "/var/cache/app" }
#     read_write = ["/var/cache/app"]
#   better: |
#     variable "cache" { default = "/var/cache/app" }
#     read_write = [var.cache]
package cordonc.rules.unused_variable

warn contains {
	"msg": sprintf("the %s %q is never used", [entry.kind, entry.name]),
	"at": entry.at,
	# Other files, and --var, may set a variable.
	"remove": entry.kind == "local",
} if {
	some entry in input.unused
	entry.kind in {"variable", "local"}
}
