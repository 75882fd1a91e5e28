"""The Docker sandbox. It needs nothing of the engine's machine, so the engine can be remote, or in a VM on macOS."""

import os
import random
import struct
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import IO, Any

from ...guest.processes import MAX_PROCESSES
from ...schema.errors import Fault
from ..backend import WRITABLE, Spec
from .daemon import Daemon, attempt
from .export import Export
from .images import Root, image_for
from .sdk_internals import attached_connection

SPARES = 4
"""Enough for a challenge's workspace with and without the simulator, its builder and its verifier."""
_USERS = range(10_000, 65_000)
"""The limit on processes counts by user, so each container takes its own. A rootless engine maps no higher ones."""
_SUPERVISOR_MB = 256
_SUPERVISOR_THREADS = 256
_FRAME = struct.Struct(">BxxxL")
_STANDARD_OUTPUT = 1


@dataclass
class Docker:
    daemon: Daemon
    containers: "Containers"
    root: Root = field(default_factory=Root)
    system: Root = field(default_factory=Root)
    """In place of `root`, for a sandbox that asks for the system."""
    name: str = "docker"
    _exports: dict[str, Export] = field(default_factory=dict)

    @classmethod
    def find(cls) -> "Docker":
        daemon = Daemon()
        daemon.sweep()
        return cls(daemon, Containers(daemon))

    def export(self, reference: str) -> Export:
        """A tag means one image for as long as this process lives."""
        if reference not in self._exports:
            # If two threads get here at once, the first one's stands.
            self._exports.setdefault(reference, Export(self.daemon, reference))
        return self._exports[reference]

    def start(self, spec: Spec) -> "Container":
        image = image_for(self.daemon, self.system if spec.system else self.root, spec.mounts)
        return self.containers.take(image, spec)

    def close(self) -> None:
        self.containers.close()
        self.daemon.close()


class Containers:
    """This process's containers. Once a sandbox has been asked for twice, the next one like it is booted ahead."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._lock = threading.Lock()
        self._spares: dict[str, Container | None] = {}
        """By kind of sandbox, the most recently used last."""
        self._booted: list[Container] = []

    def take(self, image: str, spec: Spec) -> "Container":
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

    def _boot(self, image: str, spec: Spec) -> "Container":
        self._booted = [container for container in self._booted if container.life.is_alive()]
        self._booted.append(Container(self._daemon, image, spec))
        return self._booted[-1]


def _dismiss(spare: "Container | None") -> None:
    if spare:
        spare.requests.close()
        spare.replies.close()


class Container:
    """Boots in the background, while requests wait in their pipe.

    The engine closes the supervisor's input when our connection ends, however that happens, and removes the
    container when the supervisor exits.
    """

    def __init__(self, daemon: Daemon, image: str, spec: Spec) -> None:
        self.spec = spec
        self._daemon, self._image = daemon, image
        self._outgoing, self.requests = _pipe()
        self.replies, self._incoming = _pipe()
        self._errors = bytearray()
        self._ended = threading.Event()
        self.life = threading.Thread(target=self._live, daemon=True)
        """Ends when the container has been removed."""
        self.life.start()

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    def stop(self) -> str:
        with suppress(OSError):
            self.requests.close()
        self._ended.wait()
        return self._errors.decode(errors="replace")

    def _live(self) -> None:
        with suppress(Fault), attempt("remove a container"), ExitStack() as afterwards:
            try:
                with self._incoming, attempt("run a container"):
                    self._run(afterwards)
            except Fault as fault:
                self._errors += str(fault).encode()
            finally:
                self._ended.set()

    def _run(self, afterwards: ExitStack) -> None:
        with ExitStack() as unless_started:
            unless_started.enter_context(self._outgoing)
            container = self._daemon.create(self._image, self.spec.command(as_root=False), **self._options())
            afterwards.callback(self._daemon.remove, container)
            # One connection for each direction, because two threads cannot share one that uses TLS.
            source = self._attach(container, afterwards.callback, stdout=1, stderr=1)
            sink = self._attach(container, unless_started.callback, stdin=1)
            self._daemon.api.start(container)
            threading.Thread(target=self._send, args=(sink, unless_started.pop_all()), daemon=True).start()
        with source.makefile("rb") as frames:
            while len(header := frames.read(_FRAME.size)) == _FRAME.size:
                stream, size = _FRAME.unpack(header)
                if stream == _STANDARD_OUTPUT:
                    self._incoming.write(frames.read(size))
                    self._incoming.flush()
                else:
                    self._errors += frames.read(size)

    def _send(self, sink: Any, opened: ExitStack) -> None:
        with suppress(OSError), opened:
            while data := os.read(self._outgoing.fileno(), 1 << 20):
                sink.sendall(data)

    def _attach(self, container: str, on_exit: Callable[[Callable[[], None]], object], **streams: int) -> Any:
        connection, close = attached_connection(self._daemon.api.attach_socket(container, {"stream": 1, **streams}))
        connection.settimeout(None)
        on_exit(close)
        return connection

    def _options(self) -> dict[str, Any]:
        spec, user = self.spec, random.SystemRandom().choice(_USERS)
        # The supervisor limits each job as in any sandbox. These bound the whole, and so leave room for a job on
        # each core, processes in the background, and full disks.
        memory_mb = ((os.cpu_count() or 1) + 1) * spec.memory_mb + len(WRITABLE) * spec.disk_mb + _SUPERVISOR_MB
        tmpfs = dict.fromkeys(WRITABLE, f"rw,exec,nosuid,nodev,mode=1777,size={spec.disk_mb}m")
        security = ["no-new-privileges"]
        if self._daemon.is_podman:
            # It would add two writable directories without a limit, and files of its host.
            tmpfs |= dict.fromkeys(("/run", "/var/tmp"), "rw,mode=0555,size=1m,notmpcopyup")
            security.append("mask=/etc/hosts:/run/secrets")
        host = self._daemon.api.create_host_config(
            auto_remove=True,
            init=False,
            log_config={"type": "none"},
            network_mode="none",
            ipc_mode="private",
            cap_drop=["ALL"],
            security_opt=security,
            read_only=True,
            tmpfs=tmpfs,
            **self._daemon.limits(memory_mb, MAX_PROCESSES + _SUPERVISOR_THREADS),
        )
        return {
            "host_config": host,
            "user": f"{user}:{user}",
            "hostname": "sandbox",
            "environment": spec.variables,
            "working_dir": "/workspace",
            "stdin_open": True,
        }


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return open(reading, "rb"), open(writing, "wb")
