# METADATA
# title: broad-host
# description: An entry of allow_hosts, or an endpoint, covers servers that anyone can set up.
# custom:
#   why: the command can send what it reads to a server of its own
#   hint: name the hosts that the command needs
#   needs: [allow_hosts.public_suffix, allow_hosts.range, endpoint.public_suffix]
#   flagged: |
#     allow_hosts = ["*.org"]
#   better: |
#     allow_hosts = ["*.example.org"]
package cordonc.rules.broad_host

warn contains {"msg": sprintf("anyone can get a name that %q matches", [entry.name]), "at": entry.at} if {
	some list in ["allow_hosts", "endpoint"]
	some entry in input[list]
	entry.public_suffix
}

warn contains {"msg": sprintf("%q is much of the internet", [entry.name]), "at": entry.at} if {
	some entry in input.allow_hosts
	to_number(split(entry.range, "/")[1]) < 7
}
