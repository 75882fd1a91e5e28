"""Whether a trial is still open: its clock, its spending on models, and how it ended."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..schema.errors import Fault, ProviderError, RunStopped, TrialOver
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
        self.calls_refused = False
        """Whether a model endpoint has said that the trial is over, which a client raises as an error of its own."""
        self.told_over = False
        """Whether the agent has asked for something since the trial ended."""
        self._run = run
        self._priced_cost = 0.0
        self._ending: str | None = None
        self._origin = time.monotonic()
        self._stops: dict[object, float] = {}
        self._waits: set[object] = set()
        """The stops that last only while the agent does nothing else."""
        self._deadlines: dict[object, tuple[float, float]] = {}
        """For the stop of each call of a model: when it is overdue, and its timeout."""
        self._answered_calls = 0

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

    @contextmanager
    def model_call(self, timeout: float) -> Iterator[None]:
        """Around one attempt. One that raises costs no time, and one that outlasts `timeout` is a fault."""
        self.require_budget()
        self.note_work()
        with self.clock_stopped(only_if_it_fails=True) as stop:
            with self.changed:
                self._deadlines[stop] = time.monotonic() + timeout, timeout
            yield

    def count_call(self) -> None:
        """A call by the agent's own client was answered. That is a step, even if the agent does not report it."""
        with self.changed:
            self._answered_calls += 1

    def note_work(self) -> None:
        """The agent begins something new, so whatever it left waiting in the background no longer holds it up."""
        with self.changed:
            for stop in list(self._waits):
                self._end_stop(stop, excused=True)

    def _end_stop(self, stop: object, excused: bool) -> None:
        with self.changed:
            self._waits.discard(stop)
            self._deadlines.pop(stop, None)
            start = self._stops.pop(stop, None)
            if start is not None and excused:
                length = time.monotonic() - start
                self._origin += length
                # Cut this span out of the other stops, so that no second is excused twice.
                self._stops = {other: min(began, start) + length for other, began in self._stops.items()}

    @property
    def seconds_left(self) -> float:
        self._fail_overdue_calls()
        return self.seconds - self.clock()

    def _fail_overdue_calls(self) -> None:
        """The clock stands still during a call, so nothing else would end a trial whose client never returns."""
        with self.changed:
            for stop, (deadline, timeout) in list(self._deadlines.items()):
                if time.monotonic() > deadline:
                    self._end_stop(stop, excused=False)
                    self.fail(ProviderError(f"a call of the model did not return within {timeout:g} s"))

    @property
    def steps_left(self) -> int:
        reported = self.usage.steps if self.usage else 0
        return max(0, self.budget.steps - max(reported, self._answered_calls))

    @property
    def tokens_left(self) -> int:
        return max(0, self.budget.tokens - (self.usage.tokens if self.usage else 0))

    @property
    def cost_left(self) -> float | None:
        """None if no call so far had a known price."""
        if self.usage and self.usage.cost is None and not self._priced_cost:
            return None
        return max(0.0, self.budget.cost - self._priced_cost)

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

    def is_normal_stop(self, raised: BaseException) -> bool:
        """Whether an agent that raised this has only obeyed the end of its trial."""
        if isinstance(raised, ExceptionGroup):
            return all(map(self.is_normal_stop, raised.exceptions))
        if self.calls_refused and isinstance(raised, Exception):
            return True
        return isinstance(raised, TrialOver)

    def require_open(self) -> None:
        ending = self.ending
        if ending:
            self.told_over = True
            raise TrialOver(f"the trial is over: {ending}")

    def charge(self, usage: Usage) -> None:
        with self.changed:
            self.usage = self.usage + usage if self.usage else usage
            self._priced_cost += usage.cost or 0
        if self._run and usage.cost:
            self._run.charge(usage.cost)

    def require_budget(self) -> None:
        """Ends the trial if no further call of a model is allowed."""
        for name, left in (("steps", self.steps_left), ("tokens", self.tokens_left), ("cost", self.cost_left)):
            if left == 0:
                self.end(LIMIT_ENDINGS[name])
        self.require_open()
        try:
            if self._run:
                self._run.require_going()
        except RunStopped as stop:
            self.fail(stop)
            raise TrialOver(f"the trial is over: {stop}") from None
