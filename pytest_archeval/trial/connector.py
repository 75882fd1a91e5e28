"""The connector's tools. Every front end reaches them through `Connector.call`."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

from pydantic_core import to_jsonable_python

from ..sandbox.trees import Listing
from ..schema.documents import suggest
from ..schema.errors import Fault, Refused, TrialOver
from ..schema.events import ToolCall
from ..schema.verdict import Verdict
from .meter import ToolRun
from .monitor import Monitor
from .state import TrialState
from .submissions import Submissions

TOOLS = (
    *("submit", "submit_and_wait", "check_submission"),
    *("browse_simulator", "read_simulator_file", "run_tool", "session_end"),
)
MAX_FILE = 256 * 1024
MAX_RECORDED = 8 * 1024


class Connector:
    """The docstrings of the tools are their descriptions for agents."""

    def __init__(
        self, submissions: Submissions, browsable: Listing | None, monitor: Monitor, state: TrialState
    ) -> None:
        self._submissions, self._browsable, self._monitor, self._state = submissions, browsable, monitor, state
        self.tools = _offered_tools(bool(browsable), submissions.has_tools)
        """Those of this setting and card. The others are not shown, and say why if they are called."""

    def submit(self) -> int:
        """Submit the deliverables as they are now, and return the submission's id without waiting."""
        return self._submissions.submit()

    def submit_and_wait(self) -> Verdict | None:
        """Submit the deliverables as they are now, and return the verdict."""
        return self._submissions.verdict(self.submit(), wait=True)

    def check_submission(self, id: int | str) -> Verdict | None:
        """Return the verdict of a submission, or null while it is pending."""
        if not (str(id).isdecimal() and len(str(id)) < 10):
            raise Refused(f"`{id!s:.40}` is not the id of a submission")
        return self._submissions.verdict(int(id), wait=False)

    def browse_simulator(self, path: str = "") -> list[str]:
        """List a directory of the simulator's files. The names of directories end with a slash."""
        prefix = f"{_normal(path)}/".lstrip("/")
        parts = (name.removeprefix(prefix).partition("/") for name in self._files() if name.startswith(prefix))
        entries = sorted({first + slash for first, slash, _ in parts})
        if prefix and not entries:
            raise Refused(f"`{path:.200}` is not a directory that you can browse")
        return entries

    def read_simulator_file(self, path: str) -> str:
        """Return the text of one of the simulator's files."""
        file = self._files().get(_normal(path))
        if not file:
            raise Refused(f"`{path:.200}` is not a file that you can read")
        if file.stat().st_size > MAX_FILE:
            raise Refused(f"`{path}` is larger than {MAX_FILE // 1024} KB")
        return file.read_text(encoding="utf-8", errors="replace")

    def run_tool(self, name: str) -> ToolRun:
        """Run a metered tool on the workspace's files as they are now."""
        self._monitor.record_edits()
        return self._submissions.meter.run(name)

    def session_end(self) -> None:
        """End the trial. Submissions that are pending still count."""
        self._state.end("the agent ended the session")

    def call(self, tool: str, /, *values: Any, **named: Any) -> Any:
        """Use a tool, and record it. Raises Refused or TrialOver."""
        arguments: dict[str, str] = {}
        with self.guarded():
            try:
                if tool not in TOOLS:
                    raise Refused(f"there is no tool `{tool:.40}`: {suggest(tool[:40], self.tools)}")
                try:
                    bound = signature(getattr(self, tool)).bind(*values, **named)
                except TypeError as error:
                    raise Refused(f"{usage(tool)}: {error}") from None
                arguments = {name: str(value) for name, value in bound.arguments.items()}
                result = getattr(self, tool)(**arguments)
            except (Refused, TrialOver) as refusal:
                self._monitor.record(ToolCall(tool=tool[:40], arguments=arguments, output=str(refusal), refused=True))
                raise
            self._monitor.record(ToolCall(tool=tool, arguments=arguments, output=render(result)[:MAX_RECORDED]))
            return result

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around all that an agent asks for: a fault is noted where the agent cannot swallow it."""
        if self._monitor.full:
            self._state.end("the record of the trial is full")
            raise TrialOver("the trial is over: its record is full")
        try:
            yield
        except Fault as fault:
            self._state.fail(fault)
            raise TrialOver("the trial is over: the harness failed") from None

    def _files(self) -> Listing:
        if self._browsable is None:
            raise Refused("the simulator's files cannot be read in this setting")
        return self._browsable


def _offered_tools(can_browse: bool, has_metered_tools: bool) -> list[str]:
    offered = {"browse_simulator": can_browse, "read_simulator_file": can_browse, "run_tool": has_metered_tools}
    return [tool for tool in TOOLS if offered.get(tool, True)]


def describe(tools: Iterable[str]) -> str:
    """The help of the shell command, which the prompt has too."""
    return "\n".join(f"- `connector {usage(tool)}`: {getattr(Connector, tool).__doc__}" for tool in tools)


def usage(tool: str) -> str:
    parameters = list(signature(getattr(Connector, tool)).parameters.values())[1:]
    words = (p.name.upper() if p.default is p.empty else f"[{p.name.upper()}]" for p in parameters)
    return " ".join([tool, *words])


def render(result: Any) -> str:
    """A tool's result for a front end that speaks text."""
    if isinstance(result, ToolRun):
        left = "no cap" if result.calls_left is None else f"calls left: {result.calls_left}"
        return f"[exit status {result.exit_code}; {left}]\n{result.output}"
    return result if isinstance(result, str) else json.dumps(to_jsonable_python(result))


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path}").lstrip("/")
