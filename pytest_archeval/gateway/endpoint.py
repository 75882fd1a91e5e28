"""The model proxy on a port of the host's loopback, for a user's own client."""

import secrets
import socket
import threading
from contextlib import suppress

from .calls import Account
from .model import Model
from .proxy import Proxy


class ModelEndpoint:
    """Give `base_url` and `api_key` to the provider's SDK. They are good for one model, until the trial ends."""

    def __init__(self, model: Model, account: Account) -> None:
        assert model.provider
        self.model = model.name
        """The name to ask for."""
        # Every user of this machine can reach the port, and only this agent may spend through it.
        self.api_key = f"archeval-{secrets.token_hex(16)}"
        self.proxy = Proxy(model, account, password=self.api_key)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._connections: set[socket.socket] = set()
        self.base_url = model.provider.base_url(f"http://127.0.0.1:{self._listener.getsockname()[1]}")
        threading.Thread(target=self._accept, name="model endpoint", daemon=True).start()

    def close(self) -> None:
        self.proxy.close()
        # Closing alone would not wake the threads that wait on them.
        for each in (self._listener, *self._connections.copy()):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self._connections.add(connection)
                threading.Thread(target=self._attend, args=(connection,), daemon=True).start()

    def _attend(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rwb", buffering=0) as stream:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self.proxy.handle(stream)
        self._connections.discard(connection)
