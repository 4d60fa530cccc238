# METADATA
# title: idle-endpoint-allow
# description: An endpoint lists the requests that it allows, and another entry allows its host outright.
# custom:
#   why: the list looks like a limit, and every request that is not denied goes through, with any credential
#   hint: remove the other entry, which an endpoint does not need, or refuse requests with deny
#   needs: [endpoint.opened_at]
#   flagged: |
#     allow_hosts = ["api.example.org"]
#
#     endpoint "api.example.org:443" {
#       allow = ["GET /**"]
#     }
#   better: |
#     endpoint "api.example.org:443" {
#       allow = ["GET /**"]
#     }
package cordonc.rules.idle_endpoint_allow

warn contains {
	"msg": sprintf("another entry allows requests that the allow of %q leaves out", [endpoint.name]),
	"at": endpoint.at,
	"related": [{"msg": "every request is allowed here", "at": endpoint.opened_at}],
} if {
	some endpoint in input.endpoint
	endpoint.sets_allow
}
