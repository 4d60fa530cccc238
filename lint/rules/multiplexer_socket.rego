# METADATA
# title: multiplexer-socket
# description: The command can connect to the server of a terminal, editor, window manager or process manager, such as tmux or Emacs.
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
	`/(tmux-[0-9]+|run/screen|emacs[0-9]*)$`,
	`/(zellij(-[0-9]+)?|wezterm|kakoune)(/|$)`,
	`/(nvim\.|kitty|Alacritty-|vscode-ipc-|vscode-[^/]*-main\.sock|sway-ipc\.)`,
	`/(i3/ipc-socket|hypr/|iTerm2/private/socket)`,
	`/(supervisord?\.sock|\.pm2/rpc\.sock|php[0-9.]*-fpm\.sock|udev/control|tailscaled\.sock)$`,
]

warn contains {"msg": sprintf("%q takes commands for a program outside the sandbox", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
