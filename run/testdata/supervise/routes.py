# Each route makes a harmless name, and is refused a denied one.
def fresh():
    write("source")
    return "source"


def through_link(name):
    os.symlink(name, name + "-link")
    try:
        write(name + "-link")
    finally:
        os.unlink(name + "-link")


os.makedirs("sub/deep")
here, sub = os.getcwd(), os.open("sub", os.O_RDONLY)
os.symlink(here + "/sub/deep", "shortcut")
routes = [
    write, os.mkdir, os.mkfifo, os.mknod, bind, openat2, through_link,
    lambda name: checked(libc.creat(name.encode(), 0o600)),
    lambda name: os.open(name, os.O_CREAT | os.O_RDONLY),
    lambda name: os.open(name, CREATE | os.O_EXCL, dir_fd=sub),
    lambda name: os.mkdir(name + "//"),
    lambda name: os.mkdir(name, dir_fd=sub),
    lambda name: os.symlink("anywhere", name),
    lambda name: os.link(fresh(), name),
    lambda name: os.rename(fresh(), name),
    lambda name: openat2("/../" + name, resolve=0x10, dir=sub),
    lambda name: write("shortcut/../" + name),
    lambda name: write("/../.." + here + "/" + name),
    lambda name: write("/proc/self/cwd/" + name),
    lambda name: write("/proc/self/root" + here + "/" + name),
    lambda name: write("/dev/fd/%d/%s" % (sub, name)),
    lambda name: bind("/proc/self/fd/%d/%s" % (sub, name)),
]
if "unnamed-files" in sys.argv:
    routes.append(lambda name: link_open_file(os.open(".", os.O_TMPFILE | os.O_WRONLY), name))
for number, route in enumerate(routes):
    route("name%d" % number)
    assert os.path.lexists("name%d" % number) or os.path.lexists("sub/name%d" % number), number
    fails(EACCES, route, ".env")

# A rename is judged for all that it moves.
os.makedirs("t/hooks")
fails(EACCES, os.rename, "t", ".git")
os.mkdir(".git")
fails(EACCES, os.mkdir, ".git/hooks")
fails(EACCES, exchange, "t", ".git")
fails(EACCES, exchange, ".git", "t")
os.rename("t/hooks", "t/objects")
exchange("t", ".git")

# A link may not stand on the way to a denied path.
fails(EACCES, os.symlink, "sub", "missing")
fails(EACCES, os.rename, "shortcut", "missing")
fails(EACCES, os.link, "shortcut", "missing", follow_symlinks=False)
os.mkdir("missing")
fails(EACCES, write, "missing/secret")

# The supervisor lends none of its own reach.
fails(EACCES, write, "/proc/1/cwd/name")
fails(EROFS, write, "/usr/name")
