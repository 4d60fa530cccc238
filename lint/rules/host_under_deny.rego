# METADATA
# title: host-under-deny
# description: An allowed host, endpoint or loopback port is completely blocked by deny_hosts.
# custom:
#   why: no entry overrides deny_hosts, so the command cannot connect to it
#   hint: remove the entry, or narrow the deny
#   needs: [allow_hosts.denied_by, loopback_ports.denied_by, endpoint.denied_by]
#   flagged: |
#     allow_hosts = ["api.example.com"]
#     deny_hosts  = ["*.example.com"]
#   better: |
#     allow_hosts = ["api.example.com"]
package cordonc.rules.host_under_deny

warn contains {
	"msg": sprintf("this is allowed, but deny_hosts has %q", [entry.denied_by.name]),
	"at": entry.at,
	"related": [{"msg": "denied here", "at": entry.denied_by.at}],
} if {
	some list in ["allow_hosts", "loopback_ports", "endpoint"]
	some entry in input[list]
}
