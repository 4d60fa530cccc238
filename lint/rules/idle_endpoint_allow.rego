# METADATA
# title: idle-endpoint-allow
# description: An endpoint allows only some requests, but another entry allows every request to the same host.
# custom:
#   why: the list looks like a limit, but every request that is not denied goes through, with any credential of the endpoint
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
