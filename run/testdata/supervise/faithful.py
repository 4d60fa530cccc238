os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])
mode = lambda path: stat.S_IMODE(os.lstat(path).st_mode)

for mask in 0o077, 0o002:
    os.umask(mask)
    for make, full in (write, 0o666), (os.mkdir, 0o777), (os.mkfifo, 0o666), (bind, 0o777):
        name = "%s-%o" % (make.__name__, mask)
        make(name)
        assert mode(name) == full & ~mask, name
assert os.stat("write-2").st_uid == os.getuid()

assert not os.get_inheritable(os.open("closes", CREATE))
assert os.get_inheritable(libc.open(b"stays", CREATE, 0o600))
write("file", "long text")
write("file", "short")
os.write(os.open("file", CREATE | os.O_APPEND), b"er")
assert read("file") == "shorter"
os.write(os.open("read-only", CREATE, 0o400), b"still writable")

os.mkdir("closed", 0o500)
fails(EACCES, write, "closed/file")
fails(EACCES, write, "read-only")
fails(EEXIST, os.open, "file", CREATE | os.O_EXCL)
fails(EEXIST, os.mkdir, ".")
fails(EEXIST, os.mkdir, "/")
fails(EISDIR, write, "closed")
fails(EISDIR, write, "new/")
fails(ENOENT, write, "no/file")
fails(ENOENT, write, "")
fails(ENOTDIR, write, "file/file")
fails(ENAMETOOLONG, write, "x" * 300)
fails(ENAMETOOLONG, write, "x/" * 3000)
fails(EBADF, os.mkdir, "x", dir_fd=999)
fails(EFAULT, lambda: checked(libc.mkdir(ctypes.c_void_p(8), 0)))
fails(EPERM, os.mknod, "null", stat.S_IFCHR, os.makedev(1, 3))
fails(EXDEV, os.rename, "file", "/tmp/file")
os.symlink("loop", "loop")
fails(ELOOP, write, "loop")
os.symlink("target", "dangling")
fails(ELOOP, os.open, "dangling", CREATE | os.O_NOFOLLOW)
fails(EEXIST, os.open, "dangling", CREATE | os.O_EXCL)
fails(ELOOP, openat2, "dangling", resolve=0x04)
fails(EXDEV, openat2, "../out", resolve=0x08)
write("dangling", "through")
assert read("target") == "through"

# Waiting for the other end of a FIFO holds up nobody else.
writer = threading.Thread(target=write, args=("mkfifo-2", "piped"))
writer.start()
write("meanwhile")
assert read("mkfifo-2") == "piped"

write("/dev/null", "gone")
r, w = os.pipe()
write("/dev/fd/%d" % w, "own")
assert os.read(r, 9) == b"own"

for address in "relative", "/tmp/absolute", "\0abstract":
    server = bind(address)
    server.listen()
    assert os.fsdecode(server.getsockname()) == address
    socket.socket(socket.AF_UNIX).connect(address)
    fails(EADDRINUSE, bind, address)
socket.socket().bind(("127.0.0.1", 0))

# As ssh-agent does.
checked(libc.prctl(4, 0))
write("undumpable")
os.mkdir("undumpable-dir", dir_fd=os.open(".", os.O_RDONLY))
