# METADATA
# title: container-socket
# description: The command can connect to the socket of a container engine, such as Docker, or of a hypervisor.
# custom:
#   why: the command can start a container that mounts every file of your machine, usually as root
#   hint: run the engine's client outside the sandbox
#   needs: [sockets]
#   flagged: |
#     sockets = ["/var/run/docker.sock"]
#   better: |
#     sockets = ["/run/postgresql/.s.PGSQL.5432"]
package cordonc.rules.container_socket

patterns := [
	`/(docker|docker\.raw|podman|containerd|crio|buildkitd|cri-dockerd)\.sock$`,
	`/(lxd|incus)/unix\.socket$`,
	`/libvirt/[a-z]+-sock$`,
]

deny contains {"msg": sprintf("%q controls a container engine", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}

# These are less sure: a directory may contain no engine's socket, and a service may check who calls.
likely := [
	`/(docker|dockershim|podman|containerd|crio|buildkit|kubelet|libvirt|lxd|incus|k3s|k0s|snapd|multipass|firecracker)[^/]*(\.sock|[._]socket)$`,
	`/(docker|podman|containerd|crio|buildkit|libvirt|lxd|incus|k3s|\.docker|\.docker/(run|desktop))$`,
	`/(lib/kubelet|\.colima|\.lima|\.orbstack|\.rd|podman/machine|com\.docker\.docker)(/|$)`,
	`\.qmp$|/(qmp|qemu)[^/]*\.sock$`,
	`^(/var)?/run$`,
]

warn contains {"msg": sprintf("%q usually leads to a container engine or hypervisor", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	not grant.at in {finding.at | some finding in deny}
	some path in [grant.path, grant.written]
	regex.match(concat("|", likely), path)
}
