package cordonc.rules.control_port_test

test_loopback_ports if {
	found := cordonc.findings("control-port", `loopback_ports = [
		  2375,
		  6000,
		  9229,
		  10250,
		]`)
	found == [
		"policy.hcl:2:5: warning: port 2375 is usually Docker's API",
		"policy.hcl:3:5: warning: port 6000 is usually an X11 display",
		"policy.hcl:4:5: warning: port 9229 is usually the debugger of Node.js",
		"policy.hcl:5:5: warning: port 10250 is usually the kubelet",
	]
}

test_hosts if {
	found := cordonc.findings("control-port", `allow_hosts = [
		  "localhost:2375",
		  "127.0.0.1:5005",
		  "[::1]:6443",
		  "host.docker.internal:22",
		  "172.17.0.1:2375",
		]`)
	found == [
		"policy.hcl:2:5: warning: port 2375 is usually Docker's API",
		"policy.hcl:3:5: warning: port 5005 is usually Java's debugger",
		"policy.hcl:4:5: warning: port 6443 is usually the Kubernetes API",
		"policy.hcl:5:5: warning: port 22 is usually the SSH server",
		"policy.hcl:6:5: warning: port 2375 is usually Docker's API",
	]
}

test_ordinary if {
	found := cordonc.findings("control-port", `loopback_ports = [3000, 5432, 6099]
		allow_hosts = ["git.example.org:22"]
		listen_ports = [9229]`)
	found == []
}

test_denied if {
	found := cordonc.findings("control-port", `loopback_ports = [2375]
		deny_hosts = ["localhost"]`)
	found == []
}

test_chosen_requests if {
	found := cordonc.findings("control-port", `endpoint "localhost:2375" {
		  tls = false
		  allow = ["GET /version"]
		}`)
	found == []
}

test_storybook_is_no_display if cordonc.findings("control-port", `loopback_ports = [6006]`) == []
