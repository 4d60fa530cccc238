import ctypes, os, socket, stat, struct, sys, threading, time
from errno import *

libc = ctypes.CDLL(None, use_errno=True)
CWD, CREATE = -100, os.O_CREAT | os.O_WRONLY


def fails(errno, call, *args, **options):
    try:
        call(*args, **options)
    except OSError as e:
        assert e.errno == errno, (call, args, e)
    else:
        assert False, (call, args, "succeeded")


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def write(path, text=""):
    with open(path, "w") as file:
        file.write(text)


def read(path):
    with open(path) as file:
        return file.read()


def openat2(path, flags=CREATE, resolve=0, dir=CWD):
    how = struct.pack("QQQ", flags, 0o600 if flags & os.O_CREAT else 0, resolve)
    return checked(libc.syscall(437, dir, path.encode(), how, ctypes.c_size_t(24)))


def bind(path):
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    return server


def exchange(a, b):
    checked(libc.renameat2(CWD, a.encode(), CWD, b.encode(), 2))


def link_open_file(fd, path):
    checked(libc.linkat(CWD, b"/proc/self/fd/%d" % fd, CWD, path.encode(), 0x400))


def in_background(work):
    def forever():
        while True:
            try:
                work()
            except OSError:
                pass

    threading.Thread(target=forever, daemon=True).start()

