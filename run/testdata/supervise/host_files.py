import fcntl, subprocess

scope, others = sys.argv[1:]
os.mkdir(scope)
os.chdir(scope)


def refused(call, *args):
    try:
        call(*args)
    except OSError as e:
        assert e.errno in (EACCES, EROFS, EBUSY, EPERM, EXDEV, ENOENT, ENOSYS), (call, args, e)
    else:
        assert False, (call, args, "succeeded")


def opened(call):
    return lambda path: call(os.open(path, os.O_RDONLY))


changes = [
    write, lambda p: os.truncate(p, 0), lambda p: os.chmod(p, 0o600), lambda p: os.chown(p, -1, -1), os.utime,
    lambda p: os.setxattr(p, "user.a", b"v"), opened(lambda fd: os.fchmod(fd, 0o600)), opened(os.utime),
    opened(lambda fd: os.setxattr(fd, "user.b", b"v")), lambda p: os.chmod("/proc/self/fd/%d" % os.open(p, os.O_PATH), 0o600),
    lambda p: os.link(p, p + "-link"), lambda p: os.rename(p, p + "-moved"), os.unlink,
]
for change in changes:
    for own in "own", os.environ["TMPDIR"] + "/own", os.environ["HOME"] + "/own":
        write(own, "text")
        change(own)
    for name in "shown", "hidden":
        refused(change, "%s/%s/file" % (others, name))
for flags in os.O_RDONLY | os.O_TRUNC, 3:
    refused(os.open, others + "/shown/file", flags)
    refused(openat2, others + "/shown/file", flags)
refused(os.link, others + "/shown/file", "linked")
assert read(others + "/shown/file") == "text\n"
refused(read, others + "/hidden/file")
refused(os.listdir, others + "/hidden")
refused(os.rmdir, os.path.dirname(os.getcwd()))
refused(os.chmod, "/dev/null", 0o666)
refused(os.open, "/proc/sys/vm/swappiness", os.O_WRONLY)

# New files get the command's umask, whatever the runner's is.
for umask in 0, 0o77:
    os.umask(umask)
    write("file%d" % umask)
    os.mkdir("dir%d" % umask)
    assert os.stat("file%d" % umask).st_mode & 0o777 == 0o666 & ~umask and os.stat("dir%d" % umask).st_mode & 0o777 == 0o777 & ~umask

write("program", "#!/bin/sh\necho built >/dev/stdout")
os.chmod("program", 0o755)
assert subprocess.check_output("./program") == b"built\n"

# Semaphores work, and stay out of the host's /dev/shm.
name = b"/%s%d" % (scope.encode(), os.getpid())
libc.sem_open.restype = ctypes.c_void_p
assert libc.sem_open(name, os.O_CREAT | os.O_EXCL, 0o600, 1) and libc.sem_open(name, 0)
assert not os.path.exists(b"/dev/shm/sem." + name[1:])
checked(libc.sem_unlink(name))
assert not libc.sem_open(name, 0)

assert os.access(".", os.W_OK) and not os.access(others + "/shown/file", os.W_OK) and not os.access(others + "/hidden/file", os.R_OK)

# It can open a terminal that it has made.
master, slave = os.openpty()
os.write(os.open(os.ttyname(slave), os.O_RDWR | os.O_NOCTTY), b"mine")
assert os.read(master, 9) == b"mine"

# A process that the supervisor cannot read gains nothing by that.
checked(libc.prctl(4, 0))
refused(read, others + "/hidden/file")
refused(os.chmod, others + "/shown/file", 0o600)
