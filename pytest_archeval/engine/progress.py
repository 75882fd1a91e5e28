"""Show a run while it goes on: a live table in a terminal, and elsewhere a plain line now and then."""

import threading
import time
from contextlib import suppress
from datetime import timedelta
from typing import Self, TextIO

from pydantic import ValidationError

from ..reporters.text import one_line
from ..sandbox.cache import log
from ..schema.events import Message, Verified
from ..schema.result import TrialKey
from ..store.directories import EVENT, RunDirectory, TrialDirectory
from ..store.growing_file import GrowingFile
from ..trial.run_control import RunControl

LINE_SECONDS = 60
REFRESH_SECONDS = 0.5
MAX_ROWS = 16


class _Watched:
    """A running trial, as its events tell of it. It may run in another process."""

    def __init__(self, directory: TrialDirectory) -> None:
        self._events = GrowingFile(directory.events)
        self._began = time.monotonic()
        self._steps = 0
        self._best: float | None = None

    def describe(self) -> str:
        with suppress(OSError):
            for line in self._events.new_lines():
                self._take(line)
        best = "no valid design" if self._best is None else f"best {self._best:.3f}"
        return f"{_clock(time.monotonic() - self._began)}  step {self._steps}, {best}"

    def _take(self, line: bytes) -> None:
        with suppress(ValidationError):
            event = EVENT.validate_json(line)
            if isinstance(event, Message) and event.usage:
                self._steps += event.usage.steps
            elif isinstance(event, Verified) and event.verdict.outcome.valid:
                self._best = max(self._best or 0, event.verdict.merit)


class Progress:
    """The caller says when a trial starts and ends. With a `terminal`, nothing else may be written to it meanwhile."""

    def __init__(self, run: RunDirectory, total: int, terminal: TextIO | None = None) -> None:
        self._run, self._total, self._terminal = run, total, terminal
        self._control = RunControl(run.path)
        self._running: dict[TrialKey, _Watched] = {}
        self._done: set[TrialKey] = set()
        self._began = time.monotonic()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._show_live if terminal else self._log_lines, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def start(self, key: TrialKey) -> None:
        self._running[key] = _Watched(self._run.trial(key))

    def end(self, key: TrialKey) -> None:
        self._running.pop(key, None)
        self._done.add(key)

    def headline(self) -> str:
        done, running = len(self._done), len(self._running)
        parts = [f"{done} done, {running} running, {max(0, self._total - done - running)} queued"]
        if spent := self._control.spent:
            parts.append(f"${spent:,.2f} spent")
        if 0 < done < self._total:
            # A trial that is under way is, on average, half done.
            finished = done + running / 2
            parts.append(f"about {_clock((time.monotonic() - self._began) * (self._total / finished - 1))} left")
        return "; ".join(parts)

    def _log_lines(self) -> None:
        while not self._ended.wait(LINE_SECONDS):
            log.info("%s", self.headline())

    def _show_live(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        console = Console(file=self._terminal)
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while not self._ended.wait(REFRESH_SECONDS):
                live.update(Text("\n".join(self._lines()), no_wrap=True, overflow="ellipsis"), refresh=True)

    def _lines(self) -> list[str]:
        running = list(self._running.items())
        names = [one_line(f"{key.challenge} {key.agent} {key.setting} r{key.repeat}", 60) for key, _ in running]
        width = max(map(len, names[:MAX_ROWS]), default=0)
        shown = zip(names, running[:MAX_ROWS], strict=False)
        rows = [f"  {name:<{width}}  {watched.describe()}" for name, (_, watched) in shown]
        more = [f"  and {len(running) - MAX_ROWS} more"] if len(running) > MAX_ROWS else []
        return [self.headline(), *rows, *more]


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
