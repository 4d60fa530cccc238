read_only = ["/srv/two words", "/srv/it's \"quoted\"", "/srv/$(date)", "/srv/back\\slash", "/srv/-dash", "/srv/日本語"]
