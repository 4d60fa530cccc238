# METADATA
# title: agent-socket
# description: An SSH or GnuPG agent is reachable.
# custom:
#   why: the command can log in and sign as the caller, with every key that the agent holds
#   hint: start an agent that holds only the key that is needed, or that asks before each use
#   needs: [sockets]
#   flagged: |
#     sockets = ["/run/user/1000/keyring/ssh"]
#   better: |
#     sockets = ["/run/user/1000/deploy-key.sock"]
package cordonc.rules.agent_socket

patterns := [
	`/ssh-[^/]+/agent\.[0-9]+$`,
	`/\.ssh/agent`,
	`/(ssh-agent|openssh_agent)[^/]*$`,
	`/(keyring|gcr)/\.?ssh$`,
	`/S\.gpg-agent[^/]*$`,
	`/com\.apple\.launchd\.[^/]+/Listeners$`,
	`1password.*/agent\.sock$`,
]

warn contains {"msg": sprintf("%q is a key agent", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
