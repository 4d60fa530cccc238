# METADATA
# title: multiplexer-socket
# description: The server of tmux, screen or Emacs is reachable.
# custom:
#   why: the server runs any command that a client sends, outside the sandbox
#   hint: start a server inside the sandbox
#   needs: [sockets]
#   flagged: |
#     sockets = ["/tmp/tmux-1000/default"]
#   better: |
#     tmpfs = ["/tmp/tmux-1000"]
package cordonc.rules.multiplexer_socket

patterns := [
	`/tmux-[0-9]+/`,
	`/screen/S-`,
	`/emacs[0-9]*/server$`,
]

warn contains {"msg": sprintf("%q takes commands for a program outside the sandbox", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
