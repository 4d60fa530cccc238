proxy = ("127.0.0.1", int(os.environ["HTTPS_PROXY"].rstrip("/").rsplit(":", 1)[1]))


def tunnel():
    client = socket.create_connection(proxy)
    client.sendall(b"CONNECT 127.0.0.1:%s HTTP/1.1\r\nHost: x\r\n\r\n" % sys.argv[1].encode())
    return client


# Three processes hold 400 connections each, until files have been made beside them.
(ready, is_ready), (done, is_done), children = os.pipe(), os.pipe(), []
for _ in range(3):
    children.append(os.fork())
    if children[-1] == 0:
        clients = [tunnel() for _ in range(400)]
        os.write(is_ready, b".")
        os.read(done, 1)
        for client in clients:
            assert b" 200 " in client.recv(99)
            client.close()
        os._exit(0)
[os.read(ready, 1) for _ in children]
for i in range(100):
    write("file", str(i))
    assert read("file") == str(i)
    time.sleep(0.003)
os.write(is_done, b"...")
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]
