"""The trial as an agent sees it."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..gateway.model import Model
from ..gateway.prices import with_price
from ..sandbox.client import Done, File
from ..sandbox.ports import Connection, serve
from ..schema.card import Card
from ..schema.errors import ProviderError, TrialOver
from ..schema.events import Action, Command, Message, Read
from ..schema.result import Result, TrialKey
from ..schema.verdict import Verdict
from .account import ModelAccount
from .connector import Connector
from .meter import ToolRun
from .monitor import Monitor
from .state import TrialState
from .workspace import Workspace

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

    from ..gateway.endpoint import ModelEndpoint

COMMAND_SECONDS = 600
FAILING_SECONDS = 600
MAX_READ = 64 << 20


class Trial:
    """Paths are relative to `/workspace`. The methods may be called from several threads."""

    def __init__(
        self,
        key: TrialKey,
        card: Card,
        prompt: str,
        workspace: Workspace,
        connector: Connector,
        monitor: Monitor,
        state: TrialState,
    ) -> None:
        self.challenge = key.challenge
        self.setting = key.setting
        self.seed = key.seed
        self.prompt = prompt
        self.deliverables = list(card.deliverables)
        self.space = copy.deepcopy(card.space)
        """A copy, because the verifier reads the card's."""
        self.seconds = state.seconds
        self.result: Result | None = None
        """Set once the trial has been scored."""
        self._workspace, self._connector, self._monitor, self._state = workspace, connector, monitor, state
        self.account = ModelAccount(state, self._record)
        """What the gateway charges."""
        self._failing_seconds = 0.0

    @property
    def over(self) -> bool:
        """Whether submissions are no longer accepted."""
        return self._state.ending is not None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._state.seconds_left)

    @property
    def steps_left(self) -> int:
        """Calls of a model."""
        return self._state.steps_left

    @property
    def ended_in_time(self) -> bool:
        """Whether it ended before its time limit. A call of the model that fails after that has cost it nothing."""
        return self.over and self.seconds_left > 0

    @property
    def told_over(self) -> bool:
        """Whether a submission, a tool or a call of the model has been refused because the trial is over."""
        return self._state.told_over

    def budget_note(self) -> str:
        """A sentence for the model on what is left, which urges it to submit once a limit is near."""
        return self.account.warning or self.account.summary

    def run(
        self,
        command: str,
        timeout: float = COMMAND_SECONDS,
        *,
        env: Mapping[str, str] | None = None,
        until: Callable[[], bool] = lambda: False,
        on_output: Callable[[bytes], None] | None = None,
    ) -> Done:
        """Run a bash command in the sandbox. It is killed after `timeout` seconds, or once `until()` is true."""

        def clock() -> float:
            # A command is stopped by moving its clock past any deadline.
            return math.inf if until() else self._state.clock()

        with self._acting():
            start, seconds = self._monitor.now, min(timeout, self.seconds_left)
            done = self._workspace.run(command, seconds, clock, env, on_output)
            if done.exceeded:
                late = "it was stopped" if until() else f"it timed out after {seconds:g} s"
                cause = "it used too much memory" if done.exceeded == "memory" else late
                done = replace(done, output=f"{done.output}\n[the command was killed: {cause}]\n")
            took = round(self._monitor.now - start, 4)
            self._monitor.record(Command(command=command, exit_code=done.exit_code, output=done.output, seconds=took))
            self._monitor.record_edits()
            return done

    def read(self, path: str) -> str:
        """The text of a file. Raises OSError, as FileNotFoundError if there is none."""
        return self.read_bytes(path).decode(errors="replace")

    def read_bytes(self, path: str) -> bytes:
        with self._acting():
            snapshot = self._workspace.sandbox.read([str(path)], file_limit=MAX_READ)
            self._monitor.record(Read(path=str(path)))
        problem = snapshot.problems.get(str(path))
        if problem:
            raise (FileNotFoundError if problem.startswith("is missing") else OSError)(f"{path} {problem}")
        return snapshot.files[str(path)].data

    def write(self, path: str, content: str | bytes) -> None:
        """Replace a file, making its directory if need be. Raises OSError."""
        with self._acting():
            self._workspace.sandbox.write({str(path): File(content.encode() if isinstance(content, str) else content)})
            self._monitor.record_edits()

    def submit(self) -> int:
        return int(self._connector.call("submit"))

    def submit_and_wait(self) -> Verdict:
        verdict: Verdict = self._connector.call("submit_and_wait")
        return verdict

    def check_submission(self, id: int) -> Verdict | None:
        verdict: Verdict | None = self._connector.call("check_submission", id)
        return verdict

    def browse_simulator(self, path: str = "") -> list[str]:
        return list(self._connector.call("browse_simulator", path))

    def read_simulator_file(self, path: str) -> str:
        return str(self._connector.call("read_simulator_file", path))

    def run_tool(self, name: str) -> ToolRun:
        done: ToolRun = self._connector.call("run_tool", name)
        return done

    def session_end(self) -> None:
        self._connector.call("session_end")

    def end(self, reason: str) -> None:
        """Like `session_end`, with a reason of your own for the result."""
        self._state.end(self._state.ending or reason)

    def require_budget(self) -> None:
        """Call before each call of a model. Raises TrialOver if the trial is over, or its budget is spent."""
        self._state.require_budget()

    def model_endpoint(self, model: str) -> "ModelEndpoint":
        """A `base_url` and an `api_key` for a client on the host, whose calls are limited, retried and recorded."""
        self._state.require_open()
        with self._connector.guarded(), self.account.preparing():
            chosen = Model.parse_for_proxy(model)
            chosen.check()
            from ..gateway.endpoint import ModelEndpoint  # It needs the `models` extra.

            endpoint = ModelEndpoint(chosen, self.account)
        self._state.cleanups.callback(self._close_endpoint, endpoint)
        return endpoint

    def _close_endpoint(self, endpoint: "ModelEndpoint") -> None:
        """A client turns a failure into an exception of its own, which must not count against the agent."""
        endpoint.close()
        self._state.calls_refused |= endpoint.proxy.turned_away
        if endpoint.proxy.failure and not self.ended_in_time:
            self._state.fail(endpoint.proxy.failure)

    @contextmanager
    def model_call(self, timeout: float | None = None) -> Iterator[None]:
        """Around one call by a client of your own: `require_budget`, and a call that raises costs the agent no time.

        The trial is an error if the call outlasts `timeout`, which is the trial's whole time unless it is given.
        """
        if self._failing_seconds > max(self.seconds, FAILING_SECONDS):
            self._state.fail(ProviderError(f"the calls of the model have failed for {self._failing_seconds:.0f} s"))
        start = time.monotonic()
        try:
            with self._state.model_call(timeout or self.seconds):
                yield
        except Exception:
            # These seconds are free, so a client that tries for ever would meet no other limit.
            self._failing_seconds += time.monotonic() - start
            raise
        self._failing_seconds = 0
        self._state.count_call()

    def report(self, event: Message | Command | Read | Action) -> None:
        """Record what the model said, and charge its usage to the budget; or what a program did inside the sandbox."""
        if isinstance(event, Message):
            self.account.record(with_price(event))
        else:
            self._record(event)

    def _record(self, event: Message | Command | Read | Action) -> None:
        with self._connector.guarded():
            self._monitor.record(event)
            if isinstance(event, Command | Action):
                self._monitor.record_edits()

    def commit(self, message: str) -> str:
        """Mark the workspace as it is with a commit in its history, and return the commit's id."""
        with self._connector.guarded():
            return self._monitor.record_milestone(message)

    def history(self, since: str | None = None) -> str:
        """`git log` of the workspace, oldest first, with each verdict as a note. `since` is a commit's id."""
        with self._connector.guarded():
            return self._monitor.read_history(since)

    def serve(self, port: int, handle: Callable[[Connection], None]) -> None:
        """Call `handle` on the host, in a thread, for each connection to a port of the sandbox's own loopback."""
        with self._acting():
            serve(self._workspace.sandbox, port, handle)

    def mcp_server(self) -> "Server[Any]":
        """The connector as a server of the MCP SDK, for an agent on the host. Inside, there is `connector mcp`."""
        from .mcp import make_server

        return make_server(self._connector)

    @contextmanager
    def _acting(self) -> Iterator[None]:
        if not self.seconds_left:
            raise TrialOver("the trial is over: the time limit was reached")
        self._state.note_work()
        with self._connector.guarded():
            yield


Agent = Callable[[Trial], object]
