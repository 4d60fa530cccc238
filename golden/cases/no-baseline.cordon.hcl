baseline  = false
read_only = ["/opt/static"]
