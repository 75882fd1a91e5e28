"""What a kind of sandbox must provide: a way to start the supervisor in isolation, with pipes to it."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol

from .environments import LOCALE, PYTHON, SYSROOT
from .system import SystemFiles

WRITABLE = ("/workspace", "/tmp", "/dev/shm")
OWN_ROOT = {
    **dict.fromkeys(("/bin", "/usr/bin"), "/opt/base/bin"),
    **dict.fromkeys(("/lib", "/lib64"), f"/opt/base/{SYSROOT}/lib64"),
    "/usr/lib/locale/C.utf8": f"/opt/base/{LOCALE}",
}
"""The links that stand in for a system."""
_PREFIXES = ("/opt/sim", "/opt/tools")
ENVIRONMENT = {
    "PATH": ":".join(
        [
            "/opt/archeval/bin",
            "/opt/base/bin",
            *(f"{p}{site}/bin" for p in _PREFIXES for site in ("", "/site")),
            "/usr/bin",
            # After the system's, with which a simulator that the user installed is rebuilt.
            *(f"{p}/compilers" for p in _PREFIXES),
        ]
    ),
    "PYTHONPATH": ":".join(
        ["/opt/archeval", *(f"{p}/{site}" for p in _PREFIXES for site in ("site", f"lib/python{PYTHON}/site-packages"))]
    ),
    "HOME": "/tmp",
    "USER": "architect",
    "SHELL": "/opt/base/bin/bash",
    "TERM": "dumb",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Spec:
    """All that a sandbox holds. It has no network, and of the host's environment nothing."""

    mounts: Mapping[str, Path]
    """Read-only trees from the cache, by their path inside. A tree's name identifies its content."""
    system: SystemFiles | None = None
    """The system's programs and libraries, for a simulator that the user installed."""
    memory_mb: int = 2048
    disk_mb: int = 1024
    """The size of each of the `WRITABLE` directories."""
    env: Mapping[str, str] = field(default_factory=lambda: ENVIRONMENT)

    @property
    def variables(self) -> dict[str, str]:
        """`env`, with the libraries of the mounted conda packages on the loader's path."""
        prefixes = [prefix for prefix in _PREFIXES if prefix in self.mounts and (self.mounts[prefix] / "lib").is_dir()]
        # They would shadow those of the system, for which its programs were built.
        if not prefixes or (self.system and not self.system.conda_libraries):
            return dict(self.env)
        return {"LD_LIBRARY_PATH": ":".join(f"{prefix}/lib" for prefix in prefixes), **self.env}

    def command(self, as_root: bool) -> list[str]:
        """Starts the supervisor. From root it changes to a user of its own, to whom the process limit applies."""
        user = random.SystemRandom().randrange(1 << 20, 1 << 30) if as_root else 0
        code = "import sys; sys.path.append('/'); from pytest_archeval.guest.supervisor import main; main()"
        return ["/opt/base/bin/python3", "-P", "-s", "-c", code, str(user), str(self.memory_mb)]


class Guest(Protocol):
    """A running supervisor, as process 1 of its sandbox."""

    requests: IO[bytes]
    replies: IO[bytes]

    def stop(self) -> str:
        """End every process in the sandbox, which also ends `replies`. Returns what it printed to standard error."""


class Backend(Protocol):
    name: str

    def start(self, spec: Spec) -> Guest:
        """Must not wait for the supervisor to be ready. The sandbox must end when `requests` is closed."""
