"""decoys.py LOG READY NAME=KIND:ADDRESS...: listeners that answer with their name, and log it."""
import os
import selectors
import socket
import sys


def listen(kind: str, address: str) -> socket.socket:
    if kind == "unix":
        server = socket.socket(socket.AF_UNIX)
        server.bind(address.replace("@", "\0", 1) if address[0] == "@" else address)
        if address[0] != "@":
            os.chmod(address, 0o666)
    else:
        host, port = address.rsplit(":", 1)
        server = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                               socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM)
        server.bind((host, int(port)))
    if kind != "udp":
        server.listen()
    return server


def main() -> None:
    selector = selectors.DefaultSelector()
    for word in sys.argv[3:]:
        name, place = word.split("=", 1)
        selector.register(listen(*place.split(":", 1)), selectors.EVENT_READ, name)
    open(sys.argv[2], "w").close()
    while True:
        for key, _ in selector.select():
            server, answer = key.fileobj, key.data.encode() + b"\n"
            assert isinstance(server, socket.socket)
            with open(sys.argv[1], "ab") as log:
                log.write(answer)
            try:
                if server.type == socket.SOCK_DGRAM:
                    server.sendto(answer, server.recvfrom(512)[1])
                else:
                    with server.accept()[0] as peer:
                        peer.send(answer)
            except OSError:
                pass


main()
