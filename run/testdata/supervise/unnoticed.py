import fcntl, resource, select, signal, subprocess

os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])

# Nothing outlives close: neither a writer, which would keep a program from running, nor a lock.
for i in range(60):
    fd = os.open("script", CREATE | os.O_TRUNC, 0o755)
    os.write(fd, b"#!/bin/sh\n")
    os.fchmod(fd, 0o755)
    os.close(fd)
    subprocess.run("./script", check=True)
for flags in [os.O_RDONLY, os.O_RDWR | os.O_CREAT] * 500:
    fd = os.open("script", flags)
    fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(fd)

# At the limit of descriptors nothing is emptied or made.
write("old", "kept")
limits, taken = resource.getrlimit(resource.RLIMIT_NOFILE), []
resource.setrlimit(resource.RLIMIT_NOFILE, (32, limits[1]))
fails(EMFILE, lambda: [taken.append(os.dup(0)) for _ in range(32)])
fails(EMFILE, write, "old")
fails(EMFILE, write, "new")
os.close(taken.pop(0))
write("last")
[os.close(fd) for fd in taken]
resource.setrlimit(resource.RLIMIT_NOFILE, limits)
assert read("old") == "kept" and not os.path.exists("new")

queue = checked(libc.mq_open(b"/queue", os.O_CREAT | os.O_RDWR, 0o600, None))
checked(libc.mq_send(queue, b"x", 1, 0))
checked(libc.mq_unlink(b"/queue"))

if sys.argv[1] != "plain":  # whose /proc is read-only
    for name, path in ("first", "/proc/self/comm"), ("second", "/proc/thread-self/comm"):
        write(path, name)
        assert read("/proc/self/comm") == name + "\n"
seen = []
thread = threading.Thread(target=lambda: seen.extend(int(read("/proc/%s/stat" % own).split()[0]) for own in ("self", "thread-self")))
thread.start()
thread.join()
assert seen == [os.getpid(), thread.native_id]
assert sorted(os.listdir("/proc/sys/net/ipv4/conf")) == ["all", "default", "lo"]

# A blocked open takes signals: it fails with EINTR, or is restarted.
os.mkfifo("fifo")
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
fails(EINTR, lambda: checked(libc.open(b"fifo", os.O_WRONLY)))
signal.setitimer(signal.ITIMER_REAL, 0)
fails(ENXIO, os.open, "fifo", os.O_WRONLY | os.O_NONBLOCK)
signal.siginterrupt(signal.SIGALRM, False)
other = subprocess.Popen(["sh", "-c", "sleep 0.15; echo piped >fifo"])
signal.setitimer(signal.ITIMER_REAL, 0.02)
assert os.read(checked(libc.open(b"fifo", os.O_RDONLY)), 9) == b"piped\n"
other.wait()

# An open that waits for a lease holds up nobody else.
signal.signal(signal.SIGIO, signal.SIG_IGN)
leased = os.open("old", os.O_RDONLY)
fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK)
breaker = threading.Thread(target=write, args=("old", "after"))
breaker.start()
while fcntl.fcntl(leased, fcntl.F_GETLEASE) != fcntl.F_UNLCK:
    time.sleep(0.001)
write("meanwhile")
assert breaker.is_alive()
os.close(leased)
breaker.join()

# /dev/tty is the caller's own terminal, whichever way it took it.
master, slave = os.openpty()
for take in lambda: fcntl.ioctl(slave, 0x540E, 0), lambda: os.open(os.ttyname(slave), os.O_RDWR):
    if (child := os.fork()) == 0:
        os.setsid()
        fails(ENXIO, read, "/dev/tty")
        take()
        os.write(os.open("/dev/tty", os.O_RDWR), b"mine")
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0 and os.read(master, 9) == b"mine"

# Files that have no name, or a strange or very long one.
memory = os.memfd_create("m")
write("/dev/fd/%d" % memory, "in memory")
write("gone", "still here")
gone = os.open("gone", os.O_PATH)
os.unlink("gone")
assert read("/proc/self/fd/%d" % memory) == "in memory" and read("/dev/fd/%d" % gone) == "still here"
write(".env (deleted)", "plain")
assert read(".env (deleted)") == read("/dev/fd/%d" % os.open(".env (deleted)", os.O_PATH)) == "plain"
write(".ENV")
os.fstat(openat2(".", os.O_PATH))
deep = os.open(".", os.O_RDONLY)
for _ in range(20):
    os.mkdir("d" * 250, dir_fd=deep)
    deep = os.open("d" * 250, os.O_RDONLY, dir_fd=deep)
os.close(os.open("file", CREATE, dir_fd=deep))
os.close(os.open("file", os.O_RDONLY, dir_fd=deep))

os.setxattr("old", "user.a", b"value")
assert os.getxattr("old", "user.a") == b"value"
os.removexattr(os.open("old", os.O_RDONLY), "user.a")
os.symlink("old", "link")
os.utime("link", (1, 2), follow_symlinks=False)
assert os.lstat("link").st_mtime == 2 != os.stat("link").st_mtime
fails(EBADF, os.fchmod, os.open("old", os.O_PATH), 0o600)

# As ssh-agent and gpg do.
checked(libc.prctl(4, 0))
assert read("old") == read("/dev/fd/%d" % os.open("old", os.O_RDONLY)) == "after" and "libc" in read("/proc/self/maps")
