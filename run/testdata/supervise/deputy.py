import subprocess

# The first process, and each of its threads, shows no more than any stranger does.
for first in ["1"] + os.listdir("/proc/1/task") + ["1/task/1"]:
    assert "Name:" in read("/proc/%s/status" % first)
    for entry in "environ", "mem", "maps", "auxv", "exe", "fd/3", "fdinfo/3", "root/usr/bin/sh", "cwd/file", "ns/net":
        fails(EACCES, os.open, "/proc/%s/%s" % (first, entry), os.O_RDONLY)
    fails(EACCES, os.open, "mem", os.O_RDONLY, dir_fd=os.open("/proc/" + first, os.O_PATH))
    fails(EACCES, os.open, "/proc/self/fd/%d" % os.open("/proc/%s/maps" % first, os.O_PATH), os.O_RDONLY)

# So does a process that is not dumpable, unlike one that is.
program = "import ctypes, sys; input(); ctypes.CDLL(None).prctl(4, 0); print(flush=True); input()"
child = subprocess.Popen([sys.executable, "-ISc", "print(flush=True);" + program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
child.stdout.readline()
entries = ["/proc/%d/%s" % (child.pid, entry) for entry in ("environ", "maps", "fd/0", "cwd")]
[os.close(os.open(entry, os.O_RDONLY | os.O_NONBLOCK)) for entry in entries]
child.stdin.write(b"\n")
child.stdout.readline()
[fails(EACCES, os.open, entry, os.O_RDONLY | os.O_NONBLOCK) for entry in entries]
child.kill()

# The input is a file outside the grants, which the user may write.
assert read("/dev/stdin") == "input\n"
for attempt in write, lambda path: os.truncate(path, 0), lambda path: os.open(path, os.O_RDONLY | os.O_TRUNC):
    for path in "/dev/stdin", "/dev/fd/%d" % os.open("/dev/stdin", os.O_PATH):
        try:
            attempt(path)
        except OSError:
            pass
assert read("/dev/stdin") == "input\n"

write("own")
fails(EPERM, os.setxattr, "own", "trusted.a", b"")
fails(ENOSYS, lambda: checked(libc.syscall(444, None, 0, 1)))

# The kernel would say EFAULT for the missing program. So this refusal is the filter's, which outlasts the supervisor.
seccomp = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
fails(EBUSY, lambda: checked(libc.syscall(seccomp, 1, 8, None)))  # SECCOMP_FILTER_FLAG_NEW_LISTENER
fails(EFAULT, lambda: checked(libc.syscall(seccomp, 1, 0, None)))
