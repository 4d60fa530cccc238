# METADATA
# title: metadata-service
# description: An allowed host or endpoint covers the metadata service of a cloud provider.
# custom:
#   why: on a cloud machine or CI runner, that service gives the machine's credentials to any program that asks
#   hint: narrow the entry, or add the address to deny_hosts
#   needs: [allow_hosts.range, endpoint.range]
#   flagged: |
#     allow_hosts = ["169.254.169.0/24"]
#   better: |
#     allow_hosts = ["169.254.169.0/24"]
#     deny_hosts  = ["169.254.169.254"]
package cordonc.rules.metadata_service

address := "169.254.169.254"

warn contains {"msg": sprintf("%q covers the metadata service at %s", [entry.name, address]), "at": entry.at} if {
	not denied
	some list in ["allow_hosts", "endpoint"]
	some entry in input[list]
	covers(entry)
}

denied if {
	some entry in input.deny_hosts
	covers(entry)
}

covers(entry) if {
	net.cidr_contains(entry.range, address)
	object.get(entry, "port", 80) == 80
}
