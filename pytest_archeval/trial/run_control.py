"""What all trials of a run share, also across workers: what the run has spent, and whether it has been stopped."""

import threading
from contextlib import suppress
from pathlib import Path

from ..schema.errors import RunStopped, writing_to
from ..store.growing_file import GrowingFile
from ..store.redaction import Redactor


class RunControl:
    """Its state is in two files of the run's directory. Appending one short line to a file is atomic."""

    def __init__(self, directory: Path, max_cost: float | None = None) -> None:
        self._costs, self._stop = directory / "costs.txt", directory / ".stopped"
        self._max_cost = max_cost
        self._lock = threading.Lock()
        self._charges = GrowingFile(self._costs)
        self._spent = 0.0

    def charge(self, dollars: float) -> None:
        # A line of 16 bytes never spans two blocks, so a disk that fills cannot cut it.
        with writing_to(self._costs), self._costs.open("a") as costs:
            costs.write(f"{dollars:15.9f}\n")

    @property
    def spent(self) -> float:
        """On priced calls, by every attempt at every trial, and by the judge."""
        with self._lock:
            self._spent += sum(map(float, self._charges.new_lines()))
            return self._spent

    @property
    def stopped(self) -> str | None:
        """Why the run has been stopped, if so."""
        with suppress(FileNotFoundError):
            return self._stop.read_text(encoding="utf-8") or None
        return None

    def stop(self, reason: str) -> None:
        """The first reason stands."""
        with writing_to(self._stop), suppress(FileExistsError), self._stop.open("x", encoding="utf-8") as file:
            file.write(Redactor().text(reason))

    def restart(self) -> None:
        self._stop.unlink(missing_ok=True)

    @property
    def exhausted(self) -> str | None:
        """Says so if the run has spent all that it may."""
        if self._max_cost and self.spent >= self._max_cost:
            return f"the run has spent ${self.spent:.2f}, and may spend ${self._max_cost:g}"
        return None

    def require_going(self) -> None:
        """Before each trial, and each call of a model."""
        if reason := self.exhausted:
            self.stop(reason)
        if reason := self.stopped:
            raise RunStopped(reason)
