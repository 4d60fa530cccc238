# The deepest grant decides, in whatever order they are written.
read_only  = ["/srv/site/public/vendor", "/srv/site"]
read_write = ["/srv/site/public", "/srv/site/public/uploads"]
