# METADATA
# title: readable-credentials
# description: A store of keys or passwords is readable. With a network, a file's grant of one is an error, unless it names both the store and the hosts.
# custom:
#   why: the command can copy the keys to anything that it can write or reach
#   hint: grant something narrower, or add these paths to deny
#   paths: [
#     ~/.ssh/, ~/.gnupg/, ~/.aws/, ~/.azure/, ~/.config/gcloud/, ~/.kube/config, ~/.docker/config.json,
#     ~/.netrc, ~/.git-credentials, ~/.config/gh/hosts.yml, ~/.npmrc, ~/.pypirc,
#     ~/.cargo/credentials.toml, ~/.pgpass, ~/.vault-token, ~/.terraform.d/credentials.tfrc.json,
#     ~/.password-store/, ~/.local/share/keyrings/, ~/.mozilla/firefox/, ~/.config/google-chrome/,
#     ~/.config/chromium/, ~/Library/Keychains/, /etc/shadow, /etc/ssl/private/
#   ]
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
	"msg": sprintf("%q exposes the credentials in %s", [found.grant.written, concat(", ", [store.path | some store in stores])]),
	"at": found.grant.at,
	# A flag cannot carry an ignore comment, and a tmpfs on macOS is a gap already, so neither is refused.
	"certain": count([store | found.grant.origin == "file"; found.grant.kind != "tmpfs"; some store in stores; at_risk(store)]) > 0,
} if {
	some found in input.watched["readable-credentials"]
	stores := [store | some store in found.paths; exposed(store)]
	stores != []
}

at_risk(store) if {
	store.named
	input.allow_network.value
}

at_risk(store) if {
	not store.named
	store.on_host.exists
}

exposed(store) if {
	store.named
	not regex.match(`(\.pub|/\.ssh/(config|known_hosts[^/]*|allowed_signers)|/\.aws/config|/pubring\.[a-z]+)$`, store.source)
}

# The system's stores are closed to all but root, and "/etc" is too common a grant.
exposed(store) if {
	not store.named
	startswith(store.path, "~")
	likely(store)
}

likely(store) if store.on_host.exists

likely(store) if store.path == "~/.ssh"
