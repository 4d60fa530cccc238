# METADATA
# title: agent-socket
# description: The command can connect to an agent that keeps keys or passwords, such as ssh-agent or gpg-agent.
# custom:
#   why: the command can log in and sign as you, with every key that the agent has
#   hint: start an agent that has only the key that is needed, or that asks before each use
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
	`/(ssh-[^/]+|\.?gnupg|keyring|gcr|\.1password)$`,
	`/keyring/(control|pkcs11)$`,
	`(?i)/[^/]*(bitwarden|yubikey-agent|keepassxc|ssh-auth|ssh_auth)[^/]*$`,
	`(?i)secretive.*/socket\.ssh$`,
	`/(\.git-credential-cache|git/credential)/socket$`,
	`/vscode-git-[^/]+\.sock$`,
]

warn contains {"msg": sprintf("%q is a key agent", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
