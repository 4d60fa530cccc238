# METADATA
# title: display-socket
# description: The command can connect to your graphical display (X11 or Wayland).
# custom:
#   why: an X11 client can read every key press and type into other windows; a Wayland client can often read the clipboard
#   hint: give the command a display of its own, such as one from Xvfb or Xephyr
#   needs: [sockets]
#   flagged: |
#     sockets = ["/tmp/.X11-unix/X0"]
#   better: |
#     sockets = ["/tmp/.X11-unix/X99"]
package cordonc.rules.display_socket

# Displays from 10 up are, by custom, virtual or forwarded.
warn contains finding(grant, "the desktop's X11 display") if {
	some grant in input.sockets
	regex.match(`/\.X11-unix(/X[0-9])?$`, grant.path)
}

note contains finding(grant, "a Wayland display") if {
	some grant in input.sockets
	regex.match(`/wayland-[0-9]+$`, grant.path)
}

finding(grant, what) := {"msg": sprintf("%q is %s", [grant.written, what]), "at": grant.at} if grant.access != "none"
