"""Serve a socket that exists only inside one sandbox. Nothing listens on the host, so no other trial can reach it."""

import io
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ..schema.errors import Fault
from .client import Sandbox

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

MAX_CONNECTIONS = 32


class Connection(io.RawIOBase):
    """One client inside the sandbox, as a raw stream. Raises OSError once the client or the sandbox is gone."""

    def __init__(self, sandbox: Sandbox, socket: int) -> None:
        self._sandbox = sandbox
        self._socket = socket

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._ask("receive", size=min(len(view), 1 << 20))
        view[: len(data)] = data
        return len(data)

    def write(self, data: "ReadableBuffer") -> int:
        body = bytes(data)
        self._ask("send", body)
        return len(body)

    def close(self) -> None:
        if not self.closed:
            with suppress(OSError):
                self._ask("close")
        super().close()

    def _ask(self, operation: str, body: bytes = b"", **arguments: int) -> bytes:
        try:
            return self._sandbox.ask(operation, body, socket=self._socket, **arguments)[1]
        except Fault as fault:
            raise ConnectionAbortedError(str(fault)) from None


def serve(sandbox: Sandbox, address: str | int, handle: Callable[[Connection], None]) -> None:
    """Call `handle` in a thread for each client of a TCP port or an abstract Unix socket, until the sandbox ends."""
    listener = sandbox.ask("listen", address=address)[0]["socket"]
    places = threading.Semaphore(MAX_CONNECTIONS)

    def attend(connection: Connection) -> None:
        try:
            with connection, suppress(ConnectionError):
                handle(connection)
        finally:
            places.release()

    def accept() -> None:
        with suppress(Fault, OSError):
            while places.acquire():
                connection = Connection(sandbox, sandbox.ask("accept", socket=listener)[0]["socket"])
                threading.Thread(target=attend, args=(connection,), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
