"""Makes connections with plain sockets, and prints what became of each.

The arguments are HOST:PORT, and own:PORT to start a server on every address first.
"""
import errno
import select
import socket
import sys
import threading


def serve(listener):
    while True:
        with listener.accept()[0] as conn:
            conn.sendall(b"own")


def blocking(family, address):
    with socket.socket(family) as conn:
        conn.connect(address)
        return conn.recv(100).decode()


def polling(family, address):
    with socket.socket(family) as conn:
        conn.setblocking(False)
        result = conn.connect_ex(address)
        if result == errno.EINPROGRESS:
            select.select([], [conn], [], 30)
            result = conn.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if result:
            raise OSError(result, "")
        conn.setblocking(True)
        return conn.recv(100).decode()


def mapped(family, address):
    if family == socket.AF_INET and has_ipv6:
        return blocking(socket.AF_INET6, ("::ffff:" + address[0], address[1]))
    return blocking(family, address)


def attempt(results, way, family, address):
    try:
        results.add(way(family, address))
    except OSError as error:
        results.add(errno.errorcode[error.errno])


try:
    socket.socket(socket.AF_INET6).bind(("::1", 0))
    has_ipv6 = True
except OSError:
    has_ipv6 = False

for argument in sys.argv[1:]:
    host, port = argument.rsplit(":", 1)
    if host == "own":
        threading.Thread(target=serve, args=[socket.create_server(("0.0.0.0", int(port)))], daemon=True).start()
        continue
    try:
        wanted = socket.AF_UNSPEC if ":" in host else socket.AF_INET
        family, _, _, _, address = socket.getaddrinfo(host, port, wanted, socket.SOCK_STREAM, 0, socket.AI_ADDRCONFIG)[0]
    except socket.gaierror as error:
        print(host, "unknown" if error.errno == socket.EAI_NONAME else error)
        continue
    results = set()
    threads = [threading.Thread(target=attempt, args=[results, way, family, address]) for way in (blocking, polling, mapped)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(host, *sorted(results))
