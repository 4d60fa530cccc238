# METADATA
# title: broad-host
# description: An allowed host or endpoint covers a whole network, or servers that anyone can set up or collect data from.
# custom:
#   why: the command can send what it reads to a server that an attacker controls
#   hint: name the hosts that the command needs
#   needs: [allow_hosts.public_suffix, allow_hosts.wide, allow_hosts.takes_uploads, endpoint.public_suffix]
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

warn contains {"msg": sprintf("anyone can collect what is sent to %q", [entry.name]), "at": entry.at} if {
	some entry in input.allow_hosts
	entry.takes_uploads
}

warn contains {"msg": sprintf("%q is %s", [entry.name, extent(entry.range)]), "at": entry.at} if {
	some entry in input.allow_hosts
	entry.wide
}

extent(range) := "much of the internet" if to_number(split(range, "/")[1]) < 7

else := "a whole network, with every server that anyone runs in it"
