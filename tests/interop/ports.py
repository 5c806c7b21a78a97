"""Loopback ports for servers that cannot choose their own and say which."""

import socket
from contextlib import contextmanager


@contextmanager
def reserved_port():
    """Bound but not listening: the kernel gives it to nobody else, yet a server can bind it too."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
