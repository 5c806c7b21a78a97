"""A loopback proxy in front of the test server, which sees everything that mbplan sends."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with socket.create_connection(proxy.upstream) as server, suppress(ConnectionError):
            while True:
                source = select.select([self.request, server], [], [])[0][0]
                data = source.recv(1 << 16)
                if not data:
                    return
                if source is server:
                    self.request.sendall(proxy.alter_reply(data))
                    continue
                proxy.sent += data
                if proxy.cut_at and proxy.cut_at in data:
                    return
                if proxy.stall_at and proxy.stall_at in data:
                    proxy.has_stalled.set()
                else:
                    server.sendall(data)


@contextmanager
def proxy_for(warehouse):
    """`sent` has all that clients sent. A message that holds `cut_at` ends its connection, and
    one that holds `stall_at` is never answered."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        proxy.upstream = warehouse.host, warehouse.port
        proxy.port = proxy.server_address[1]
        proxy.sent = bytearray()
        proxy.cut_at = proxy.stall_at = None
        proxy.has_stalled = threading.Event()
        proxy.alter_reply = lambda data: data
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
