"""Boot the next sandbox on another core, while the present one is in use."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

from ..schema.errors import Fault
from .backend import Backend, Spec
from .client import Sandbox

MAX_KINDS = 3


class Spares:
    """Once a kind of sandbox has been asked for twice, a new one of that kind always waits. None is used twice."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._starter = ThreadPoolExecutor(1, thread_name_prefix="spare")
        self._lock = threading.Lock()
        self._closed = False
        self._waiting: dict[str, Future[Sandbox] | None] = {}
        """By kind, the most recently used last."""

    def take(self, spec: Spec) -> Sandbox:
        """The caller closes it."""
        kind = repr(spec)
        with self._lock:
            if self._closed:
                raise Fault("the verifier has been closed")
            # Docker's backend keeps spares of its own.
            wanted_again = kind in self._waiting and self._backend.name != "docker"
            spare = self._waiting.pop(kind, None)
            self._waiting[kind] = self._starter.submit(Sandbox, self._backend, spec) if wanted_again else None
            oldest = self._waiting.pop(next(iter(self._waiting))) if len(self._waiting) > MAX_KINDS else None
        _end(oldest)
        if spare and not spare.exception() and spare.result().alive:
            return spare.result()
        _end(spare)
        return Sandbox(self._backend, spec)

    def dismiss(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        for spare in waiting.values():
            _end(spare)

    def close(self) -> None:
        self._closed = True
        self.dismiss()
        self._starter.shutdown()


def _end(spare: Future[Sandbox] | None) -> None:
    if spare and not spare.exception():
        spare.result().close()
