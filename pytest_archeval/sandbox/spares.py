"""Boot the next sandbox on another core, while the present one is in use."""

import threading

from ..schema.errors import Fault
from .backend import Backend, Spec
from .client import Sandbox

MAX_KINDS = 3


class Spares:
    """Once a kind of sandbox has been asked for twice, a new one of that kind always waits. None is used twice."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lock = threading.Lock()
        self._closed = False
        self._waiting: dict[str, Sandbox | None] = {}
        """By kind, the most recently used last."""

    def take(self, spec: Spec) -> Sandbox:
        """The caller closes it."""
        kind = repr(spec)
        with self._lock:
            if self._closed:
                raise Fault("the verifier has been closed")
            # Docker's backend keeps spares of its own.
            wanted_again = kind in self._waiting and self._backend.name != "docker"
            taken = self._waiting.pop(kind, None)
            self._waiting[kind] = Sandbox(self._backend, spec) if wanted_again else None
            oldest = self._waiting.pop(next(iter(self._waiting))) if len(self._waiting) > MAX_KINDS else None
        if oldest:
            oldest.close()
        if taken and not taken.alive:
            taken.close()
        return taken if taken and taken.alive else Sandbox(self._backend, spec)

    def dismiss(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        for sandbox in filter(None, waiting.values()):
            sandbox.close()

    def close(self) -> None:
        self._closed = True
        self.dismiss()
