checked(libc.unshare(0x10000000))  # CLONE_NEWUSER
os.chroot("jail")
os.chdir("/")
assert read("/file") == read("../../file") == "open\n"
fails(EACCES, read, "/key1")
fails(EACCES, os.mkdir, "/../key2")
fails(ENOENT, read, "/usr/bin/sh")
