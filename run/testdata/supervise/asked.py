os.chdir(sys.argv[1])


def with_fd(call):
    return lambda path: call(os.open(path, os.O_RDONLY))


# The policy lets "open" be changed, "half" be read, and denies "shut".
changes = [
    ("file", lambda p: write(p, "new")),
    ("file", lambda p: os.open(p, os.O_RDONLY | os.O_TRUNC)),
    ("file", lambda p: openat2(p, os.O_RDONLY | os.O_TRUNC)),
    ("file", lambda p: os.truncate(p, 2)),
    ("file", lambda p: os.chmod(p, 0o640)),
    ("file", lambda p: os.chmod(p, 0o640, follow_symlinks=False)),
    ("file", with_fd(lambda fd: os.fchmod(fd, 0o600))),
    ("file", lambda p: os.chown(p, os.getuid(), os.getgid())),
    ("file", lambda p: os.lchown(p, -1, -1)),
    ("file", with_fd(lambda fd: os.fchown(fd, -1, -1))),
    ("file", with_fd(os.utime)),
    ("file", lambda p: os.utime(p, (5, 5))),
    ("file", lambda p: os.link(p, p + "2")),
    ("file", lambda p: os.rename(p, p + "3")),
    ("new", write), ("made", os.mkdir), ("pipe", os.mkfifo),
    ("link", lambda p: os.symlink("../shut/file", p)),
    ("fifo", os.unlink), ("dir", os.rmdir),
]
for name, change in changes:
    fails(EACCES, change, "shut/" + name)
    fails(EACCES, change, "half/" + name)
    change("open/" + name)
assert sorted(os.listdir("open")) == "file2 file3 full granted link made new pipe program".split()
info = os.stat("open/file3")
assert (info.st_size, info.st_mtime, stat.S_IMODE(info.st_mode)) == (2, 5, 0o600)
assert read("half/file") == "half\n"
assert os.access("open/new", os.W_OK) and not os.access("half/file", os.W_OK)

# No other name leads to what is denied.
opened = os.open("open", os.O_RDONLY)
for path in "shut/file", "open/link", "open/../shut/file", "/proc/self/fd/%d/../shut/file" % opened:
    fails(EACCES, read, path)
fails(EACCES, read, "/proc/self/fd/%d" % os.open("shut/file", os.O_PATH))
fails(EACCES, os.listdir, "shut")
fails(EACCES, os.link, "half/file", "open/stolen")
fails(EACCES, os.rename, "open/full", "open/moved")
fails(EBUSY, os.rename, "open/granted", "open/moved")
fails(EXDEV, os.rename, "open/new", "open/granted/new")

# What is handed over gives no more than was approved.
mounts = sys.argv[2] != "landlock"
if mounts:
    assert os.fstatvfs(opened).f_flag & os.ST_RDONLY
fails(EOPNOTSUPP, os.setxattr, opened, "user.a", b"")
fails(EACCES, os.mkdir, "../half/made", dir_fd=opened)
fails(EACCES, os.execv, "open/program", ["program"])

reader = threading.Thread(target=lambda: write("open/granted/got", read("open/pipe")))
reader.start()
write("open/pipe", "piped")
reader.join()
assert read("open/granted/got") == "piped"
in_background(lambda: read("half/fifo"))  # which still waits when the run ends

scratch = os.environ.get("TMPDIR", "/tmp") + "/scratch"
write(scratch, "private")
assert read(scratch) == "private"
if mounts:
    assert "usr" in os.listdir("/")

sys.setswitchinterval(1e-5)
path, seen = ctypes.create_string_buffer(b"half/file"), set()
in_background(lambda: [libc.strcpy(path, name) for name in (b"shut/file", b"half/file")])
for _ in range(1000):
    fd = libc.open(path, 0)
    if fd >= 0:
        seen.add(os.read(fd, 9))
        os.close(fd)
assert seen == {b"half\n"}
