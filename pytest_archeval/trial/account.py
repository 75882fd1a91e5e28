"""A trial's side of the gateway: what it may still spend on its model, and how the model is told so."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from ..schema.errors import RunStopped
from ..schema.events import Action, Message, Usage
from .state import TrialState

MAX_CALLS_AT_ONCE = 8
WARNING_STEPS = 3
"""The model is warned once any limit leaves room for no more steps than this."""
STEP_GROWTH = 1.5
"""Steps grow with the conversation, so the next ones are reckoned this much larger than the largest so far."""
WARNING_SHARE = 0.1
"""It is also warned when only this share of its time is left, since one command can take minutes."""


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
        pairs = [(state.tokens_left, self._most_tokens), (state.cost_left, self._most_cost)]
        pairs.append((state.seconds_left, self._most_seconds))
        steps = [left / (STEP_GROWTH * most) for left, most in pairs if most and left is not None]
        is_near = min(steps, default=math.inf) <= WARNING_STEPS or state.steps_left <= WARNING_STEPS
        if not (is_near or state.seconds_left <= WARNING_SHARE * state.seconds):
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
