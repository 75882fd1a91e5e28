"""Progress of a command that measures many designs."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ..reporters.text import plain

SECONDS_BETWEEN_LINES = 15


class Display:
    """The work that is under way, on standard error: a live line on a terminal, and elsewhere a line now and then."""

    def __init__(self, name: str) -> None:
        self._name = plain(name)
        self._title = ""
        self._designs = 0
        self._last_line = time.monotonic()
        console = Console(stderr=True)
        self._live = console.is_interactive
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        # Findings are printed above the live line, unless they go to a file.
        self._progress = Progress(
            *columns, console=console, transient=True, disable=not self._live, redirect_stdout=sys.stdout.isatty()
        )
        self._task = self._progress.add_task("", total=None)

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._progress.stop()

    def begin(self, title: str) -> None:
        self._title, self._designs = title, 0
        self._show()

    def advance(self) -> None:
        self._designs += 1
        self._show()

    def _show(self) -> None:
        text = f"{self._name}: {self._title}" + (f": {self._designs} designs" if self._designs else "")
        self._progress.update(self._task, description=text)
        if not self._live and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            print(text, file=sys.stderr, flush=True)
            self._last_line = time.monotonic()
