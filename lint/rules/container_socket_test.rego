package cordonc.rules.container_socket_test

test_named if {
	found := cordonc.findings("container-socket", `sockets = [
		  "/var/run/docker.sock",
		]`)
	found == [`policy.hcl:2:5: error: "/var/run/docker.sock" controls a container engine`]
}

test_another if {
	found := cordonc.findings("container-socket", `sockets = ["/run/postgresql/.s.PGSQL.5432"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("container-socket", `sockets = ["/var/run/docker.sock"]
		deny = ["/var/run/docker.sock"]`)
	found == []
}

test_less_sure if {
	found := cordonc.findings("container-socket", `sockets = [
		  "/run/podman",
		  "/run/snapd.socket",
		  "/var/lib/kubelet/pod-resources/kubelet.sock",
		]`)
	found == [
		`policy.hcl:2:5: warning: "/run/podman" usually leads to a container engine or hypervisor`,
		`policy.hcl:3:5: warning: "/run/snapd.socket" usually leads to a container engine or hypervisor`,
		`policy.hcl:4:5: warning: "/var/lib/kubelet/pod-resources/kubelet.sock" usually leads to a container engine or hypervisor`,
	]
}
