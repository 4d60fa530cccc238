package cordonc.rules.display_socket_test

test_x11 if {
	found := cordonc.findings("display-socket", `sockets = ["/tmp/.X11-unix/X0"]`)
	found == [`policy.hcl:1:12: warning: "/tmp/.X11-unix/X0" is the desktop's X11 display`]
}

test_wayland if {
	found := cordonc.findings("display-socket", `sockets = ["/run/user/1000/wayland-0"]`)
	found == [`policy.hcl:1:12: note: "/run/user/1000/wayland-0" is a Wayland display`]
}

test_virtual_display if {
	found := cordonc.findings("display-socket", `sockets = ["/tmp/.X11-unix/X99"]`)
	found == []
}
