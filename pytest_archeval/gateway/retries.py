"""How long to wait after a failed call, and when to give up."""

import os
import random
import time
from pathlib import Path

from ..sandbox.cache import cache_root
from ..schema.errors import BadInput, ProviderError
from .failures import AccountUnusable, Outage, RateLimit

RETRIES = 6
LONGEST_PAUSE = 60
RATE_LIMIT_SECONDS = 15 * 60
"""A rate limit that lets no call at all through for this long is a quota that has run out."""


def retries() -> int:
    text = os.environ.get("ARCHEVAL_RETRIES") or str(RETRIES)
    if not text.isdecimal():
        raise BadInput(f"ARCHEVAL_RETRIES must be a whole number, but is {text!r:.40}")
    return int(text)


class SharedBackOff:
    """What all threads and processes of this user know about one model's rate limit.

    Each of its two times is kept as the modification time of an empty file, which is read and set without a lock.
    """

    def __init__(self, name: str) -> None:
        directory = cache_root() / "back-off"
        self._resume, self._answered = directory / f"{name}.resume", directory / f"{name}.answered"

    @property
    def resume_at(self) -> float:
        return _read_time(self._resume)

    @property
    def answered_at(self) -> float:
        return _read_time(self._answered)

    def hold_back(self, seconds: float) -> None:
        _write_time(self._resume, max(self.resume_at, time.time() + seconds))

    def note_answer(self) -> None:
        # Until a rate limit has been met, nobody asks.
        if self.resume_at:
            _write_time(self._answered, time.time())


class RetrySchedule:
    """The waits of one call, over all its attempts."""

    def __init__(self, shared: SharedBackOff) -> None:
        self._shared = shared
        self._attempts = self._failures = 0
        self._own_resume_at = 0.0
        self._limited_since: float | None = None
        # Callers that all came back at one instant would meet the limit again.
        self._stagger = random.uniform(0, 0.25)

    @property
    def seconds_to_wait(self) -> float:
        return max(self._own_resume_at, self._shared.resume_at + self._stagger) - time.time()

    def note_failure(self, outage: Outage) -> None:
        """Sets the wait before the next attempt. Raises ProviderError if there is to be none."""
        pause = min(2**self._attempts, LONGEST_PAUSE) if outage.delay is None else outage.delay
        self._attempts += 1
        if isinstance(outage, RateLimit):
            self._note_rate_limit(outage, pause)
        else:
            self._failures += 1
            self._own_resume_at = time.time() + min(pause, LONGEST_PAUSE) * random.uniform(1, 1.25)
        if self._failures > retries():
            raise ProviderError(f"{outage} (tried {self._attempts} times)") from None

    def _note_rate_limit(self, limit: RateLimit, pause: float) -> None:
        now = time.time()
        if self._limited_since is None or self._shared.answered_at > self._limited_since:
            self._limited_since, self._failures = now, 0
        if now + pause - self._limited_since > RATE_LIMIT_SECONDS:
            raise AccountUnusable(f"{limit} (no call gets through for {RATE_LIMIT_SECONDS // 60} minutes)") from None
        # Waiting spends no retry. But a server that says "at once", and never serves anyone, is broken.
        if pause == 0:
            self._failures += 1
        self._shared.hold_back(pause)
        self._stagger = random.uniform(0, min(pause * self._attempts / 2, LONGEST_PAUSE))


def _read_time(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _write_time(path: Path, when: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o644))
    os.utime(path, (when, when))
