"""Whether a trial is still open: its clock, its spending on models, and how it ended."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..schema.errors import Fault, RunStopped, TrialOver
from ..schema.events import Usage
from ..schema.result import LIMIT_ENDINGS, Budget
from .run_control import RunControl


class TrialState:
    def __init__(self, budget: Budget, minutes: float, run: RunControl | None = None) -> None:
        self.budget = budget
        self.seconds = 60 * (budget.minutes or minutes)
        self.usage: Usage | None = None
        self.fault: Fault | None = None
        self.changed = threading.Condition()
        """Guards the state of the trial, and is notified of each change."""
        self.cleanups = ExitStack()
        """Closed when the trial ends, however that happens."""
        self._run = run
        self._priced_cost = 0.0
        self._ending: str | None = None
        self._origin = time.monotonic()
        self._stops: dict[object, float] = {}
        self._waits: set[object] = set()
        """The stops that last only while the agent does nothing else."""

    def clock(self) -> float:
        """The agent's seconds so far. They stand still while it waits for us, so a busy machine costs none."""
        with self.changed:
            return min(self._stops.values(), default=time.monotonic()) - self._origin

    @contextmanager
    def clock_stopped(self, only_if_it_fails: bool = False) -> Iterator[object]:
        """Stops may overlap. With `only_if_it_fails`, the time is counted after all once the block has succeeded."""
        excused, stop = True, object()
        with self.changed:
            self._stops[stop] = time.monotonic()
        try:
            yield stop
            excused = not only_if_it_fails
        finally:
            self._end_stop(stop, excused)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around a wait for a verdict or a tool. The clock stands still until it ends, or until `note_work`."""
        with self.clock_stopped() as stop:
            with self.changed:
                self._waits.add(stop)
            yield

    def note_work(self) -> None:
        """The agent begins something new, so whatever it left waiting in the background no longer holds it up."""
        with self.changed:
            for stop in list(self._waits):
                self._end_stop(stop, excused=True)

    def _end_stop(self, stop: object, excused: bool) -> None:
        with self.changed:
            self._waits.discard(stop)
            start = self._stops.pop(stop, None)
            if start is not None and excused:
                length = time.monotonic() - start
                self._origin += length
                # Cut this span out of the other stops, so that no second is excused twice.
                self._stops = {other: min(began, start) + length for other, began in self._stops.items()}

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.clock()

    @property
    def ending(self) -> str | None:
        """Why the trial is over, or None while it is open."""
        if self.seconds_left <= 0:
            self.end(LIMIT_ENDINGS["time"])
        return self._ending

    def end(self, reason: str) -> None:
        """The first reason stands."""
        with self.changed:
            self._ending = self._ending or reason
            self.changed.notify_all()

    def fail(self, fault: Fault) -> None:
        """The trial becomes an error, whatever the agent does with the exception."""
        self.fault = self.fault or fault
        if self._run and isinstance(fault, RunStopped):
            self._run.stop(str(fault))
        self.end("a fault that is not the agent's")

    def require_open(self) -> None:
        if ending := self.ending:
            raise TrialOver(f"the trial is over: {ending}")

    def charge(self, usage: Usage) -> None:
        with self.changed:
            self.usage = self.usage + usage if self.usage else usage
            self._priced_cost += usage.cost or 0
        if self._run and usage.cost:
            self._run.charge(usage.cost)

    def require_budget(self) -> None:
        """Ends the trial if no further call of a model is allowed."""
        if used := self.usage:
            for name, spent in (("steps", used.steps), ("tokens", used.tokens), ("cost", self._priced_cost)):
                if spent >= getattr(self.budget, name):
                    self.end(LIMIT_ENDINGS[name])
        self.require_open()
        try:
            if self._run:
                self._run.require_going()
        except RunStopped as stop:
            self.fail(stop)
            raise TrialOver(f"the trial is over: {stop}") from None
