"""Choose the kind of sandbox. There is no way to run without one."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from ..schema.errors import BadInput, Fault
from .backend import Backend
from .bubblewrap import Bubblewrap

if TYPE_CHECKING:
    from .docker.backend import Docker


class Sandboxes:
    """The backends of one process. Each is looked for when it is first needed."""

    def __init__(self, kind: str = "auto", image: str | None = None) -> None:
        if image and kind == "bwrap":
            raise BadInput(f"the image {image} needs the Docker sandbox: do not ask for bwrap")
        self.image = image
        """The user's choice of what Docker sandboxes are built on."""
        self._kind = "docker" if image else kind
        self._opened = ExitStack()

    @cached_property
    def backend(self) -> Backend:
        reasons = []
        for kind in ("bwrap", "docker") if self._kind == "auto" else (self._kind,):
            try:
                return Bubblewrap.find() if kind == "bwrap" else self.docker
            except Fault as fault:
                reasons.append(str(fault))
        raise Fault("no sandbox works, and agents never run without one: " + "; ".join(reasons))

    @cached_property
    def docker(self) -> "Docker":
        """For what comes in an image, even where `auto` chose bubblewrap for the rest."""
        if self._kind == "bwrap":
            raise BadInput("a simulator in an image needs the Docker sandbox: do not ask for bwrap")
        from .docker.backend import Docker

        found = Docker.find()
        self._opened.callback(found.close)
        return found

    def close(self) -> None:
        self._opened.close()
