allow_hosts   = ["git.example.org:22"]
private_hosts = ["git.example.org"]
publish_ports = [8080]
