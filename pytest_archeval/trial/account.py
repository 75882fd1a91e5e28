"""A trial's side of the gateway: what it may still spend on its model, and how the model is told so."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from ..schema.errors import RunStopped
from ..schema.events import Action, Message, Usage
from .state import TrialState

MAX_CALLS_AT_ONCE = 8
WARNING_STEPS = 3
STEP_GROWTH = 1.25
"""Steps grow with the conversation, so the next one is reckoned this much larger than the largest so far."""


class ModelAccount:
    def __init__(self, state: TrialState, record: Callable[[Message | Action], None]) -> None:
        self._state, self._record = state, record
        self._under_way = 0
        self._most_tokens, self._most_cost, self._most_seconds = 0, 0.0, 0.0
        """Of one step."""
        self._last_step_at = 0.0

    @property
    def seconds(self) -> float:
        return self._state.seconds

    @property
    def summary(self) -> str:
        """What is left, in words for the model."""
        state = self._state
        left = [f"{state.steps_left} replies", f"{state.tokens_left:,} tokens"]
        if state.cost_left is not None:
            left.append(f"${state.cost_left:.2f}")
        return f"Left in your budget: {', '.join(left)} and {max(state.seconds_left, 0) / 60:.1f} minutes."

    @property
    def warning(self) -> str | None:
        state = self._state
        is_near = (
            state.steps_left <= WARNING_STEPS
            or _is_near(state.tokens_left, state.budget.tokens, self._most_tokens)
            or (state.cost_left is not None and _is_near(state.cost_left, state.budget.cost, self._most_cost))
            or _is_near(state.seconds_left, state.seconds, self._most_seconds)
            # The next command may take far longer than any before it.
            or state.seconds_left <= state.seconds / 10
        )
        if not is_near:
            return None
        return f"{self.summary} It is nearly spent: submit your best design now. Nothing is submitted for you."

    @contextmanager
    def holding_a_step(self) -> Iterator[None]:
        """Calls that are under way hold their step, so that parallel ones cannot overdraw the limit."""
        state = self._state
        with state.changed:
            state.changed.wait_for(lambda: self._under_way < max(1, min(MAX_CALLS_AT_ONCE, state.steps_left)))
            self._under_way += 1
        try:
            yield
        finally:
            with state.changed:
                self._under_way -= 1
                state.changed.notify_all()

    def preparing(self) -> AbstractContextManager[object]:
        return self._state.clock_stopped()

    def attempt(self, timeout: float) -> AbstractContextManager[None]:
        return self._state.model_call(timeout)

    def wait(self, seconds: float) -> None:
        """For a provider, at no cost to the agent's time."""
        end = time.monotonic() + seconds
        with self._state.clock_stopped():
            while time.monotonic() < end:
                # Another worker may stop the run meanwhile.
                self._state.require_budget()
                time.sleep(min(max(end - time.monotonic(), 0), 1))

    def record(self, event: Message | Action) -> None:
        if isinstance(event, Message) and event.usage:
            self._state.charge(event.usage)
            self._measure_step(event.usage)
        self._record(event)

    def stop_run(self, reason: RunStopped) -> None:
        self._state.fail(reason)

    def _measure_step(self, usage: Usage) -> None:
        with self._state.changed:
            now = self._state.clock()
            self._most_tokens = max(self._most_tokens, usage.tokens)
            self._most_cost = max(self._most_cost, usage.cost or 0)
            self._most_seconds = max(self._most_seconds, now - self._last_step_at)
            self._last_step_at = now


def _is_near(left: float, limit: float, largest_step: float) -> bool:
    """One large step must not hurry the model while most of its budget is left, unless another would use it up."""
    step = STEP_GROWTH * largest_step
    return left <= step or left <= min(WARNING_STEPS * step, limit / 4)
