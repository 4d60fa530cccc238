# METADATA
# title: credential-to-wildcard
# description: An endpoint with a wildcard in its name sends a credential to every host that matches.
# custom:
#   why: the command chooses the host, so anyone who runs a server with a matching name can get the secret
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
