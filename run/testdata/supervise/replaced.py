import fcntl
import threading

held = {name: os.open(name, os.O_PATH) for name in ("secret", "frozen", "moved")}
print("ready", flush=True)
input()


def refused(call, *args):
    try:
        call(*args)
    except OSError as e:
        assert e.errno in (EACCES, EROFS, EBUSY, EXDEV), (call, args, e)
    else:
        assert False, (call, args, "succeeded")


def opened(call):
    return lambda path: call(os.open(path, os.O_RDONLY))


def raw(number, *args):
    checked(libc.syscall(number, *args))


value = ctypes.create_string_buffer(b"v")
changes = [
    write, lambda p: os.open(p, os.O_RDWR), lambda p: os.open(p, os.O_RDONLY | os.O_TRUNC), lambda p: openat2(p, os.O_RDONLY | os.O_TRUNC),
    lambda p: write("/proc/self/fd/%d" % os.open(p, os.O_PATH)), lambda p: link_open_file(os.open(p, os.O_PATH), p + "-by-descriptor"),
    lambda p: os.truncate(p, 0), lambda p: os.chmod(p, 0o600), lambda p: os.chown(p, -1, os.getgid()), os.utime,
    lambda p: os.setxattr(p, "user.a", b"v"), lambda p: os.removexattr(p, "user.a"),
    opened(lambda fd: os.fchmod(fd, 0o600)), opened(lambda fd: os.fchown(fd, -1, -1)), opened(os.utime),
    opened(lambda fd: os.setxattr(fd, "user.a", b"v")), opened(lambda fd: fcntl.ioctl(fd, 0x40086602, fcntl.ioctl(fd, 0x80086601, bytes(8)))),
    lambda p: raw(452, CWD, p.encode(), 0o600, 0),  # fchmodat2
    lambda p: raw(463, CWD, p.encode(), 0, b"user.b", struct.pack("QII", ctypes.addressof(value), 1, 0), ctypes.c_size_t(16)),  # setxattrat
    lambda p: os.link(p, p + "-link"), lambda p: exchange("linked", p), lambda p: os.rename("linked", p), lambda p: (os.rename(p, "away"), write(p)), os.unlink,
]
for change in changes:
    for name in "secret", "frozen", "vendor/file", "deep/later.lock", "via.lock":
        if name != "via.lock" or change in changes[:4]:
            refused(change, name)
    change("free")
    if not os.path.exists("linked"):
        write("linked")
for attempt in (os.mkdir, "vendor/new"), (os.rename, "vendor", "other"), (os.open, "vendor/fifo", os.O_WRONLY | os.O_NONBLOCK), (write, "scratch/new"):
    refused(*attempt)

# Another thread keeps changing the flags of an openat2 that waits.
how = (ctypes.c_uint64 * 3)()


def flip():
    while flipping:
        how[0] ^= os.O_TRUNC


flipping = True
sys.setswitchinterval(1e-5)
threading.Thread(target=flip, daemon=True).start()
for _ in range(500):
    fd = libc.syscall(437, CWD, b"frozen", how, ctypes.c_size_t(24))
    if fd >= 0:
        os.close(fd)
flipping = False
assert read("frozen") == read("vendor/file") == "new\n"

if sys.argv[1] == "hidden":
    for path in "secret", "a/.env", "b/.env", "keys/key", "keys", "scratch/file", "/dev/fd/%d" % os.open("a/.env", os.O_PATH):
        refused(os.open, path, os.O_RDONLY)
        refused(openat2, path, os.O_RDONLY)
    for name in "secret", "moved":
        refused(read, "/dev/fd/%d" % held[name])
    refused(os.execv, "keys/program", ["program"])
    fails(ENOENT, read, ".env")
    assert read("keys/public") == read("target") == "new\n"
