"""Uses Unix sockets as programs do. The arguments are datagram sockets of the host: one that is granted, and one that is not."""
import ctypes, errno, os, signal, socket, struct, sys, threading

def unix(kind=socket.SOCK_STREAM):
    return socket.socket(socket.AF_UNIX, kind)

def outcome(call, *args):
    try:
        call(*args)
        return "ok"
    except OSError as e:
        return errno.errorcode[e.errno]

def sendmmsg(address):
    parts = [ctypes.create_string_buffer(part) for part in (struct.pack("H", socket.AF_UNIX) + address.encode(), b"abc")]
    vector = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(parts[1]), 3))
    headers = ctypes.create_string_buffer(struct.pack("PIPNPNi4xI4x", ctypes.addressof(parts[0]), len(parts[0]), ctypes.addressof(vector), 1, 0, 0, 0, 0) * 2)
    with unix(socket.SOCK_DGRAM) as s:
        if ctypes.CDLL(None, use_errno=True).sendmmsg(s.fileno(), headers, 2, 0) != 2:
            raise OSError(ctypes.get_errno(), "sendmmsg")
    assert struct.unpack_from("56xI60xI", headers) == (3, 3)

for address in sys.argv[1:]:
    print(outcome(unix(socket.SOCK_DGRAM).sendto, b"x", address), outcome(unix(socket.SOCK_DGRAM).sendmsg, [b"x"], [], 0, address), outcome(sendmmsg, address))

for address in ["own", os.path.abspath("full"), "/tmp/own", "\0own" + os.getcwd()]:
    server, client = unix(), unix()
    server.bind(address)
    server.listen(0)
    client.connect(server.getsockname())
    assert struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1] == os.getuid()
    # The queue is full, so this waits, while other calls go on.
    waiting = threading.Thread(target=unix().connect, args=[address])
    waiting.start()
    peer, _ = server.accept()
    waiting.join()

    read, write = os.pipe()
    socket.send_fds(client, [b"fd"], [write])
    os.write(socket.recv_fds(peer, 2, 1)[1][0], b"passed")
    assert os.read(read, 6) == b"passed"

data = os.urandom(1 << 20)
sender = threading.Thread(target=client.sendmsg, args=[[data[:5], b"", data[5:]]])
sender.start()
assert peer.recv(len(data), socket.MSG_WAITALL) == data
sender.join()

signal.signal(signal.SIGALRM, lambda *_: sys.exit(print("interrupted")))
signal.setitimer(signal.ITIMER_REAL, 0.05)
os.unlink("own"), os.unlink("full")
unix().connect(address)
