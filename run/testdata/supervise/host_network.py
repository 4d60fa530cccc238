from socket import AF_INET, AF_NETLINK, AF_UNIX, SOCK_DGRAM, SOCK_RAW, SOCK_STREAM

scope, port, abstract = sys.argv[1:]


def works(call, *args):
    try:
        call(*args)
    except OSError:
        return False
    return True


def reaches(family, address):
    return works(socket.socket(family).connect, address)


is_open = scope == "open"
assert reaches(AF_INET, ("127.0.0.1", int(port))) == is_open
assert works(socket.socket, AF_INET, SOCK_DGRAM) == works(socket.socket, AF_NETLINK, SOCK_RAW) == is_open
assert is_open or not works(socket.socket, AF_INET, SOCK_STREAM, 262)  # MPTCP
assert not works(socket.socket, AF_INET, SOCK_RAW, 1)
assert reaches(AF_UNIX, "named") and not reaches(AF_UNIX, "other") and not reaches(AF_UNIX, "\0" + abstract)

for family, address in (AF_INET, ("127.0.0.1", 0)), (AF_UNIX, scope), (AF_UNIX, os.environ["TMPDIR"] + "/own"), (AF_UNIX, "\0" + abstract + scope):
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    assert family == AF_INET or os.fsdecode(server.getsockname()) == address
    client = socket.socket(family)
    client.connect(server.getsockname())
    client.send(b"own")
    assert server.accept()[0].recv(9) == b"own"

assert works(socket.socket().sendto, b"x", socket.MSG_FASTOPEN, ("127.0.0.1", int(port))) == is_open
if not is_open:
    unbound = socket.socket()
    unbound.listen()
    assert unbound.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16).rstrip(b"\0") == b"lo"
    assert reaches(AF_INET, ("127.0.0.1", unbound.getsockname()[1]))
    if works(lambda: socket.socket(socket.AF_INET6).bind(("::1", 0))):
        both = socket.create_server(("::", 0), family=socket.AF_INET6, dualstack_ipv6=True)
        assert reaches(AF_INET, ("127.0.0.1", both.getsockname()[1])) and reaches(socket.AF_INET6, ("::1", both.getsockname()[1]))
