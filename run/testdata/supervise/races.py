def race(attempt):
    outcomes, end = set(), time.time() + 0.2
    while len(outcomes) < 2 or time.time() < end:
        outcomes.add(attempt() >= 0)


def create(path):
    fd = libc.open(path, CREATE, 0o600)
    return fd if fd < 0 else libc.close(fd)


sys.setswitchinterval(1e-5)

# Another thread rewrites the path while the call waits.
path = ctypes.create_string_buffer(b"fine")
in_background(lambda: [libc.strcpy(path, name) for name in (b".env", b"fine")])
race(lambda: create(path))

# It swaps the link at the end of the path, and one on the way.
os.mkdir("guarded")
os.mkdir("open")
for link, target in ("last", "fine"), ("last2", ".env"), ("way", "open"), ("way2", "guarded"):
    os.symlink(target, link)
in_background(lambda: (exchange("last", "last2"), exchange("way", "way2")))
race(lambda: create(b"last"))
race(lambda: create(b"way/key"))
