# METADATA
# title: readable-credentials
# description: The command can read a place where keys or passwords are stored, such as ~/.ssh or ~/.aws.
# custom:
#   why: the command can copy the keys to any file that it can write, or any host that it can reach
#   hint: grant something narrower, or add these paths to deny
#   tables: [key-stores, other-stores]
#   flagged: |
#     read_only     = ["~/.aws"]
#     allow_network = true
#   better: |
#     read_only     = ["~/.aws/config"]
#     allow_network = true
package cordonc.rules.readable_credentials

deny contains with_network(exposure) if {
	some exposure in exposures
	exposure.certain
}

warn contains with_network(exposure) if {
	some exposure in exposures
	not exposure.certain
}

warn contains {"msg": exposure.msg, "at": exposure.at} if {
	some exposure in exposures
	not network
}

network := {"state": "the network is open", "at": input.allow_network.at} if {
	input.allow_network.value
} else := {"state": sprintf("%s can be reached", [entry.host]), "at": entry.at} if {
	entry := [entry | some entry in input.allow_hosts; not entry.denied_by][0]
}

with_network(exposure) := {
	"msg": sprintf("%s, and %s", [exposure.msg, network.state]),
	"at": exposure.at,
	"related": [{"msg": "opened here", "at": network.at}],
}

exposures contains {
	"msg": sprintf("%q exposes the credentials in %s", [found.grant.written, listed([store.path | some store in stores])]),
	"at": found.grant.at,
	# A flag cannot carry an ignore comment, and a tmpfs on macOS is a gap already, so neither is refused.
	"certain": count([store | found.grant.origin == "file"; found.grant.kind != "tmpfs"; some store in stores; at_risk(store)]) > 0,
} if {
	some found in input.watched["readable-credentials"]
	stores := [store | some table in ["key-stores", "other-stores"]; some store in found.paths; store.table == table; exposed(store, found.grant)]
	stores != []
}

listed(paths) := concat(", ", paths) if count(paths) <= 6

else := sprintf("%s and %d more", [concat(", ", array.slice(paths, 0, 5)), count(paths) - 5])

at_risk(store) if {
	store.table == "key-stores"
	store.named
	input.allow_network.value
}

# The system's stores are closed to all but root.
at_risk(store) if {
	store.table == "key-stores"
	not store.named
	store.on_host.exists
	startswith(store.path, "~")
}

# A preset grants a tool's settings only once it has found no credential in them.
exposed(store, grant) := false if {
	grant.origin == "preset"
	not store.on_host.exists
	not store.named
} else := false if {
	grant.origin == "preset"
	store.table == "other-stores"
} else := false if {
	regex.match(`(\.pub|/ca\.crt|/\.ssh/(config|known_hosts[^/]*|allowed_signers)|/\.aws/config|/pubring\.[a-z]+)$`, store.source)
} else := likely(store, grant)

likely(store, _) if store.named

likely(store, _) if store.on_host.exists

likely(store, _) if store.path == "~/.ssh"

# What is missing here will be there after a login, or on the next machine.
likely(store, grant) if {
	not grant.holds_home
	store.table == "key-stores"
}

likely(_, grant) if {
	not grant.holds_home
	not strings.any_suffix_match(object.get(grant, "from", grant.path), shared_dirs)
}

# So many programs keep files in these that most of their stores never exist.
shared_dirs := ["/.config", "/.local", "/.local/share", "/.cache", "/Library", "/Application Support", "/snap", "/etc", "/var", "/var/lib"]
