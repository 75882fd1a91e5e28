"""Turn the tool calls that pass through the model proxy into the events that every other agent leaves."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..gateway.apis import Call
from ..schema.errors import TrialOver
from ..schema.events import Action, Command, Read
from ..trial.trial import Trial

MAX_TEXT = 64 * 1024
MAX_LINE = 8 << 20
_EXIT_CODE = re.compile(r"^(?:Exit code:?|Process exited with code) (\d{1,3})$", re.IGNORECASE | re.MULTILINE)
_CONNECTOR = re.compile(r"mcp_+connector_")


class Transcript:
    """A call is known from the model's reply, and its output from the request that follows."""

    def __init__(self, trial: Trial, command_log: "CommandLog | None" = None) -> None:
        self._trial, self._command_log = trial, command_log
        self._unfinished_line = b""
        self._open: list[tuple[Call, float]] = []
        self._lock = threading.Lock()

    def expect(self, calls: Iterable[Call]) -> None:
        """The connector records its own calls, and a command log its program's commands."""
        logged = self._command_log.tools if self._command_log else ()
        new = [call for call in calls if not (_CONNECTOR.match(call.name) or call.name in logged)]
        with self._lock:
            self._open += [(call, time.monotonic()) for call in new]

    def answer(self, results: Iterable[tuple[str, str]]) -> None:
        with self._lock:
            if not self._open:
                return
            for id, output in results:
                found = next((entry for entry in self._open if entry[0].id == id), None)
                if found:
                    self._open.remove(found)
                    self._trial.report(_event(*found, output[:MAX_TEXT]))

    def take_output(self, output: bytes) -> None:
        """Take a piece of what the program prints."""
        *lines, rest = (self._unfinished_line + output).split(b"\n")
        self._unfinished_line = rest[:MAX_LINE]
        assert self._command_log
        for line in lines:
            with suppress(ValueError, RecursionError):
                self._command_log.read_line(self, json.loads(line))

    def finish(self) -> None:
        with suppress(TrialOver):
            self.answer([(call.id, "[the program ended before it reported the output]") for call, _ in self._open])


@dataclass(frozen=True)
class CommandLog:
    """For a program that says more about its commands in lines of JSON than its model's tool calls do."""

    tools: tuple[str, ...]
    """The model's tools whose calls it reports, so that they are not recorded twice."""
    read_line: Callable[[Transcript, Any], None]
    """Tells the transcript what one parsed line says."""


def _event(call: Call, asked: float, output: str) -> Command | Read | Action:
    arguments = call.parsed()
    match arguments:
        case {"command": str(command)} | {"cmd": str(command)} if re.search("bash|shell|command", call.name.lower()):
            code, seconds = _EXIT_CODE.search(output), round(time.monotonic() - asked, 4)
            return Command(command=command, exit_code=int(code[1]) if code else None, output=output, seconds=seconds)
        case {"file_path": str(path)} | {"path": str(path)} if call.name.lower().startswith("read"):
            return Read(path=path.removeprefix("/workspace/"))
        case dict():
            texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
            return Action(tool=call.name, arguments=texts, output=output)
    return Action(tool=call.name, arguments={"input": call.arguments}, output=output)
