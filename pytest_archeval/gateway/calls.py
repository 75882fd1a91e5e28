"""The one path of every call of a model: limits, back-off, deadlines, retries, the price and the record."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from ..sandbox.cache import digest
from ..schema.errors import RunStopped
from ..schema.events import Action, Message, Usage
from .apis import Answer
from .apis.base import valid_text
from .failures import Outage
from .model import Model
from .prices import bill, warn_once, warn_unpriced
from .retries import RetrySchedule, SharedBackOff

SILENCE_SECONDS = 600
SECONDS_WITHOUT_A_TRIAL = 3600
CHARACTERS_PER_TOKEN = 4
_NOTES = {"length": "the reply was cut at its length limit", "refusal": "the model refused to answer"}


class Account(Protocol):
    """The trial that pays for a call. Its methods raise TrialOver once no call may be made."""

    @property
    def seconds(self) -> float: ...

    @property
    def warning(self) -> str | None:
        """What to tell the model when a limit is near."""

    def preparing(self) -> AbstractContextManager[object]:
        """Around our own work before a call, such as an import, which costs the agent no time."""

    def holding_a_step(self) -> AbstractContextManager[object]: ...

    def attempt(self, timeout: float) -> AbstractContextManager[object]: ...

    def wait(self, seconds: float) -> None: ...

    def record(self, event: Message | Action) -> None: ...

    def stop_run(self, reason: RunStopped) -> None: ...


@dataclass(frozen=True)
class Deadline:
    whole: float
    """Seconds for the whole reply."""
    silence: float
    """Seconds between two of its events. What only keeps the connection alive is no event."""


Attempt = Callable[[Answer, Deadline], None]
"""Asks once, and fills in the answer as it arrives. Raises what `classify` returns, unless the answer is complete."""


def call(model: Model, attempt: Attempt, account: Account | None) -> Answer:
    """Raises ProviderError, Unanswerable or TrialOver."""
    where = (model.provider.url, model.provider.key) if model.provider else ()
    shared = SharedBackOff(digest(model.id, *where))
    schedule = RetrySchedule(shared)
    wait = account.wait if account else time.sleep
    try:
        with account.holding_a_step() if account else nullcontext():
            while True:
                while schedule.seconds_to_wait > 0:
                    wait(max(schedule.seconds_to_wait, 0))
                try:
                    answer = _ask_once(model, attempt, account)
                except Outage as outage:
                    schedule.note_failure(outage)
                else:
                    shared.note_answer()
                    return answer
    except RunStopped as reason:
        if account:
            account.stop_run(reason)
        raise


def _ask_once(model: Model, attempt: Attempt, account: Account | None) -> Answer:
    seconds = account.seconds if account else SECONDS_WITHOUT_A_TRIAL
    deadline = Deadline(whole=seconds, silence=min(seconds, SILENCE_SECONDS))
    answer = Answer()
    try:
        # The attempt keeps its own deadline. Should it fail to, as when headers trickle in, the trial's ends it.
        with account.attempt(timeout=2 * seconds + 5) if account else nullcontext():
            attempt(answer, deadline)
    finally:
        settle(model, answer, account)
    if account and answer.ending in _NOTES:
        account.record(Action(tool="model", output=_NOTES[answer.ending]))
    return answer


def settle(model: Model, answer: Answer, account: Account | None, abandoned: bool = False) -> None:
    """Price and record an answer, once. One that is `abandoned` is still being written, at a cost that we never see."""
    if answer.message:
        return
    usage = _usage(model, answer, abandoned)
    if usage:
        text, reasoning = valid_text(answer.text), valid_text(answer.reasoning)
        answer.message = Message(text=text, reasoning=reasoning, model=model.id, usage=usage)
        if account:
            account.record(answer.message)


def _usage(model: Model, answer: Answer, abandoned: bool) -> Usage | None:
    """A reply that broke off is paid for, but is no step."""
    steps = int(answer.complete)
    # Anthropic counts the input when a stream opens, and the output only at its end.
    output_is_counted = answer.ending or not (answer.size or abandoned)
    if answer.tokens.input and output_is_counted:
        usage = bill(model.id, answer.tokens, steps)
        if usage.cost is None:
            warn_unpriced(model.id)
        return usage
    if answer.complete or answer.size or abandoned:
        warn_once(f"a reply of {model.id} came without counts: its tokens are estimated, and its cost is unknown")
        read, written = (size // CHARACTERS_PER_TOKEN + 1 for size in (answer.request_size, answer.size))
        return Usage(steps=steps, input_tokens=answer.tokens.input or read, output_tokens=written)
    return None
