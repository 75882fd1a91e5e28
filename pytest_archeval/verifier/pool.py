"""What one process shares between trials: the sandbox backend, the simulators and the verifiers."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from ..sandbox.backend import Backend
from ..sandbox.choice import Sandboxes
from ..schema.challenge import Adapter, Challenge
from ..schema.errors import Fault
from .simulator import Simulator
from .verifier import Verifier


class VerifierPool:
    """All methods may be called from several threads."""

    def __init__(
        self, sandbox: str = "auto", locations: Mapping[str, str] | None = None, image: str | None = None
    ) -> None:
        self.sandboxes = Sandboxes(sandbox, image)
        self._locations = locations or {}
        self._lock = threading.RLock()
        self._closed = False
        self._measurements: Path | None = None
        self._simulators: dict[Path, Simulator] = {}
        self._verifiers: dict[tuple[Path, str], Verifier] = {}
        """By directory and card, because a fixture may give a challenge another card."""
        self._latest: Verifier | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def backend(self) -> Backend:
        return self.sandboxes.backend

    def simulator(self, adapter: Adapter) -> Simulator:
        with self._lock:
            if adapter.directory not in self._simulators:
                self._simulators[adapter.directory] = Simulator(adapter, self.sandboxes, self._locations)
            return self._simulators[adapter.directory]

    def verifier(self, challenge: Challenge) -> Verifier:
        """Only this one and those with an open trial keep sandboxes ready, so memory does not grow with the suite."""
        key = challenge.directory, challenge.card.model_dump_json()
        with self._lock:
            if self._closed:
                raise Fault("the engine has been closed")
            if key not in self._verifiers:
                self._verifiers[key] = self._new_verifier(challenge)
            verifier = self._verifiers[key]
            others = set() if verifier is self._latest else set(self._verifiers.values()) - {verifier}
            self._latest = verifier
        for other in others:
            other.evaluator.release_idle()
        return verifier

    def measure_afresh(self, directory: Path) -> None:
        """Verifiers that are made from now on keep their measurements there, and use no earlier one."""
        self._measurements = directory

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for verifier in self._verifiers.values():
            verifier.close()
        self.sandboxes.close()

    def _new_verifier(self, challenge: Challenge) -> Verifier:
        verifier = Verifier(challenge, self.simulator(challenge.adapter), self._measurements)
        if self.sandboxes.image and not verifier.simulator.system:
            from .user_image import check_root

            check_root(challenge.adapter, verifier.visibility.source, self.sandboxes.docker, self.sandboxes.image)
        return verifier
