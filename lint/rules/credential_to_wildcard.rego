# METADATA
# title: credential-to-wildcard
# description: A credential goes to every host that a wildcard matches.
# custom:
#   why: the command picks the name, and whoever runs a server under it gets the secret
#   hint: put the credential in an endpoint for each host that needs it
#   needs: [endpoint.wildcard]
#   flagged: |
#     endpoint "*.example.org:443" {
#       credential "API_TOKEN" {}
#     }
#   better: |
#     endpoint "api.example.org:443" {
#       credential "API_TOKEN" {}
#     }
package cordonc.rules.credential_to_wildcard

warn contains {
	"msg": sprintf("%s is sent to any host that %q matches", [credential.name, endpoint.host]),
	"at": credential.at,
	"related": [{"msg": "the wildcard", "at": endpoint.at}],
} if {
	some endpoint in input.endpoint
	endpoint.wildcard
	some credential in endpoint.credential
}
