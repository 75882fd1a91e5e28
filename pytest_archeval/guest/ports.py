"""Sockets inside the sandbox whose other end is the host. The host asks for each byte, so none can flood it."""

from __future__ import annotations

import _socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .wire import Header

_sockets: dict[int, _socket.socket] = {}
_numbers = iter(range(1 << 62))


def listen(address: str | int) -> Header:
    """On a TCP port of the sandbox's own loopback, or on an abstract Unix socket of its own network namespace."""
    server = _socket.socket(_socket.AF_INET if isinstance(address, int) else _socket.AF_UNIX)
    server.bind(("127.0.0.1", address) if isinstance(address, int) else "\0" + address)
    server.listen(128)
    return _register(server)


def accept(socket: int) -> Header:
    descriptor, _ = _sockets[socket]._accept()  # type: ignore[attr-defined]
    connection = _socket.socket(fileno=descriptor)
    if connection.family == _socket.AF_INET:
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    return _register(connection)


def receive(socket: int, size: int) -> tuple[Header, bytes]:
    return {}, _sockets[socket].recv(size) if socket in _sockets else b""


def send(body: bytes, socket: int) -> None:
    if socket not in _sockets:
        raise BrokenPipeError(32, "the connection is closed")
    _sockets[socket].sendall(body)


def close(socket: int) -> None:
    connection = _sockets.pop(socket)
    try:
        connection.shutdown(_socket.SHUT_RDWR)
    finally:
        connection.close()


def _register(socket: _socket.socket) -> Header:
    number = next(_numbers)
    _sockets[number] = socket
    return {"socket": number}
