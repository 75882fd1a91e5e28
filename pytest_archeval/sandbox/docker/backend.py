"""The Docker sandbox. It needs nothing of the engine's machine, so the engine can be remote, or in a VM on macOS."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from ...schema.errors import Fault
from ..backend import Spec
from .container import Container
from .daemon import Daemon
from .export import Export
from .images import Root, image_for

SPARES = 4
"""Enough for a challenge's workspace with and without the simulator, its builder and its verifier."""


class Fleet:
    """This process's containers. Once a sandbox has been asked for twice, the next one like it is booted ahead."""

    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self._lock = threading.Lock()
        self._spares: dict[str, Container | None] = {}
        """By kind of sandbox, the most recently used last."""
        self._booted: list[Container] = []

    def take(self, image: str, spec: Spec) -> Container:
        kind = repr((image, spec))
        with self._lock:
            seen, spare = kind in self._spares, self._spares.pop(kind, None)
            if spare and spare.ended:
                _dismiss(spare)
                spare = None
            taken = spare or self._boot(image, spec)
            self._spares[kind] = self._boot(image, spec) if seen else None
            if len(self._spares) > SPARES:
                _dismiss(self._spares.pop(next(iter(self._spares))))
        return taken

    def close(self) -> None:
        """End all containers, and wait until they are removed."""
        with self._lock:
            while self._spares:
                _dismiss(self._spares.popitem()[1])
            for container in self._booted:
                container.stop()
                container.life.join()
        with suppress(Fault):
            self.daemon.sweep()
        self.daemon.api.close()

    def _boot(self, image: str, spec: Spec) -> Container:
        self._booted = [container for container in self._booted if container.life.is_alive()]
        self._booted.append(Container(self.daemon, image, spec))
        return self._booted[-1]


def _dismiss(spare: Container | None) -> None:
    if spare:
        spare.requests.close()
        spare.replies.close()


@dataclass
class Docker:
    fleet: Fleet
    root: Root = field(default_factory=Root)
    system: Root = field(default_factory=Root)
    """In place of `root`, for a sandbox that asks for the system."""
    name: str = "docker"
    _exports: dict[str, Export] = field(default_factory=dict)

    @classmethod
    def find(cls) -> "Docker":
        daemon = Daemon()
        daemon.sweep()
        return cls(Fleet(daemon))

    def export(self, reference: str) -> Export:
        """A tag means one image for as long as this process lives."""
        if reference not in self._exports:
            self._exports[reference] = Export(self.fleet.daemon, reference)
        return self._exports[reference]

    def start(self, spec: Spec) -> Container:
        image = image_for(self.fleet.daemon, self.system if spec.system else self.root, spec.mounts)
        return self.fleet.take(image, spec)

    def close(self) -> None:
        self.fleet.close()
