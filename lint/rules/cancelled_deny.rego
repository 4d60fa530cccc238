# METADATA
# title: cancelled-deny
# description: A deny_except entry covers everything that a deny entry blocks.
# custom:
#   why: the path looks protected, but the deny has no effect
#   hint: narrow the exception, or move the deny into a group block of its own
#   needs: [deny.lifted_by]
#   flagged: |
#     deny        = ["/srv/app/keys"]
#     deny_except = ["/srv/app"]
#   better: |
#     deny        = ["/srv/app/keys"]
#     deny_except = ["/srv/app/keys/public"]
package cordonc.rules.cancelled_deny

warn contains {
	"msg": sprintf("the exception %q cancels the deny of %q", [entry.lifted_by.written, entry.written]),
	"at": entry.at,
	"related": [{"msg": "excepted here", "at": entry.lifted_by.at}],
} if {
	some entry in input.deny
}
