# Not beside the other cases, since systemd cannot mount all of their odd names.
golden_targets = ["systemd", "kubernetes"]
