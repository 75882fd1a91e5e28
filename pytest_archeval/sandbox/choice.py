"""Choose the kind of sandbox. There is no way to run without one."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from ..schema.errors import BadInput, Fault
from .backend import Backend
from .bubblewrap import Bubblewrap

if TYPE_CHECKING:
    from .docker.backend import Docker


class Sandboxes:
    """The backends of one process. Each is looked for when it is first needed, from any thread."""

    def __init__(self, kind: str = "auto", image: str | None = None) -> None:
        if image and kind == "bwrap":
            raise BadInput(f"the image {image} needs the Docker sandbox: do not ask for bwrap")
        self.image = image
        """The user's choice of what Docker sandboxes are built on."""
        self.protected: frozenset[Path] = frozenset()
        """Directories of which no sandbox sees anything, even if they lie among the system's files."""
        self._kind = "docker" if image else kind
        self._lock = threading.RLock()
        self._chosen: tuple[Backend, str] | None = None
        self._docker: Docker | None = None

    def protect(self, *paths: Path) -> None:
        """Keep these directories, such as a project and a run, out of every sandbox that starts from now on."""
        with self._lock:
            self.protected |= {path.resolve() for path in paths}

    @property
    def backend(self) -> Backend:
        return self._choice()[0]

    @property
    def description(self) -> str:
        """Which sandbox is used and why, in one line that begins with its name."""
        return self._choice()[1]

    @property
    def docker(self) -> "Docker":
        """For what comes in an image, even where `auto` chose bubblewrap for the rest."""
        if self._kind == "bwrap":
            raise BadInput("a simulator in an image needs the Docker sandbox: do not ask for bwrap")
        from .docker.backend import Docker

        with self._lock:
            self._docker = self._docker or Docker.find()
            return self._docker

    def close(self) -> None:
        with self._lock:
            if self._docker:
                self._docker.close()

    def _choice(self) -> tuple[Backend, str]:
        with self._lock:
            self._chosen = self._chosen or self._choose()
            return self._chosen

    def _choose(self) -> tuple[Backend, str]:
        refusals: list[str] = []
        for kind in ("bwrap", "docker") if self._kind == "auto" else (self._kind,):
            try:
                backend: Backend = Bubblewrap.find() if kind == "bwrap" else self.docker
            except BadInput:
                raise
            except Fault as fault:
                refusals.append(str(fault))
                continue
            if refusals:
                return backend, f"{kind}, because {refusals[0]}"
            if self.image:
                return backend, f"{kind}, for the image {self.image}"
            return backend, f"{kind}, {'the default' if self._kind == 'auto' else 'as asked'}"
        raise Fault("no sandbox works, and agents never run without one: " + "; ".join(refusals))
