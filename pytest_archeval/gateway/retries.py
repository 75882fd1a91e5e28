"""Patience with a provider that fails, at no cost to the agent's time."""

import os
import random
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from ..schema.errors import BadInput, ProviderError

if TYPE_CHECKING:
    from ..trial.trial import Trial

T = TypeVar("T")
RETRIES = 6
CALL_SECONDS = 600
LONGEST_PAUSE = 60


class Outage(ProviderError):
    """A failure that may pass."""

    def __init__(self, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.retry_after = (headers or {}).get("retry-after", "")


def is_passing(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def retries() -> int:
    if not (text := os.environ.get("ARCHEVAL_RETRIES") or str(RETRIES)).isdecimal():
        raise BadInput(f"ARCHEVAL_RETRIES must be a whole number, but is {text!r:.40}")
    return int(text)


def persist(call: Callable[[float], T], trial: "Trial | None") -> T:
    """Repeat `call(seconds allowed)` while it raises Outage. Raises ProviderError in the end, or TrialOver."""
    seconds = min(CALL_SECONDS, trial.seconds) if trial else CALL_SECONDS
    for failures in count():
        with suppress(Outage), trial.model_call() if trial else nullcontext():
            try:
                return call(seconds)
            except Outage as outage:
                if failures >= retries():
                    raise ProviderError(f"{outage} (tried {failures + 1} times)") from None
                pause = int(outage.retry_after) if outage.retry_after.isdecimal() else 2**failures
                time.sleep(min(pause, LONGEST_PAUSE) * random.uniform(1, 1.25))
                raise
    raise AssertionError
