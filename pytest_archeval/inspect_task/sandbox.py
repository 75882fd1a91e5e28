"""A trial's workspace as one of Inspect's sandboxes, so that Inspect's tools act in it."""

import math
import shlex
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import anyio
from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolError
from inspect_ai.util import ExecResult, LimitExceededError, SandboxEnvironment, sandboxenv

from ..engine.library import Engine
from ..schema.errors import Fault, TrialOver
from ..schema.events import Message, Usage
from ..schema.result import Result
from ..trial.trial import COMMAND_SECONDS, Trial

T = TypeVar("T")
_OS_RELEASE = "/tmp/os-release"
_PLACES = {"/var/tmp": "/tmp/inspect", "/etc/os-release": _OS_RELEASE}
"""Paths that Inspect uses when it installs its editor and its shell sessions, and what stands in for each."""
_ZLIB = "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/opt/base/lib"
"""The programs that Inspect installs need zlib."""


@sandboxenv(name="archeval")
class TrialSandbox(SandboxEnvironment):
    """Inspect makes one for each sample. The task opens the trial in it, and finishes it."""

    _engines: set[Engine] = set()
    trial: Trial

    def __init__(self) -> None:
        super().__init__()
        self._opened = ExitStack()
        self._reported: set[str | None] = set()

    async def open(self, engine: Engine, sample: TaskState, agent: str) -> None:
        self._sample = sample
        challenge, setting = sample.metadata["challenge"], sample.metadata["setting"]
        self._engines.add(engine)
        self.trial = await _in_thread(lambda: self._opened.enter_context(engine.trial(challenge, setting, agent)))
        await self.write_file(_OS_RELEASE, "ID=archeval\n")

    async def finish(self) -> Result:
        """Raises Fault, which makes the sample an error, for what is not the agent's doing."""
        self._report_model_calls()
        await _in_thread(self._opened.close)
        assert self.trial.result
        return self.trial.result

    @classmethod
    async def sample_init(cls, task_name: str, config: Any, metadata: Any) -> dict[str, SandboxEnvironment]:
        return {"default": cls()}

    @classmethod
    async def sample_cleanup(cls, task_name: str, config: Any, environments: Any, interrupted: bool) -> None:
        """A sample that was not scored, as after an outage of the model, is an error in our run too."""
        opened = environments["default"].as_type(cls)._opened
        with suppress(Fault), anyio.CancelScope(shield=True):
            await _in_thread(lambda: opened.__exit__(Fault, Fault("Inspect did not finish the sample"), None))

    @classmethod
    async def task_cleanup(cls, task_name: str, config: Any, cleanup: bool) -> None:
        while cls._engines:
            await _in_thread(cls._engines.pop().close)

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """There is only one user. The `bash` tool's standard error is part of its output, as for our own agents."""
        stem = f"/tmp/inspect-{uuid.uuid4().hex}"
        lines = [f"cd {shlex.quote(cwd)} || exit"] if cwd else []
        if input is not None:
            await self.write_file(f"{stem}.in", input)
            lines.append(f"exec <{stem}.in; rm {stem}.in")
        is_script = cmd[:-1] == ["bash", "--login", "-c"]
        lines.append(cmd[-1] if is_script else f"{_ZLIB} {_moved(shlex.join(cmd))} 2>{stem}.errors")

        def run() -> ExecResult[str]:
            done = self.trial.run("\n".join(lines), timeout or COMMAND_SECONDS, env=env)
            if done.exceeded == "wall":
                raise TimeoutError(done.output)
            errors = "" if is_script else self.trial.read(f"{stem}.errors")
            return ExecResult(done.exit_code == 0, done.exit_code, done.output, errors)

        return await self._act(run)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await self._act(lambda: self.trial.write(file, contents))

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        return await self._act(lambda: self.trial.read(file) if text else self.trial.read_bytes(file))

    async def _act(self, action: Callable[[], T]) -> T:
        self._report_model_calls()
        try:
            return await _in_thread(action)
        except TrialOver as over:
            raise ToolError(str(over)) from None
        finally:
            with suppress(TrialOver):
                self.trial.require_budget()
            if self.trial.over:
                # Any of Inspect's agents then stops before its next call of the model, and the sample is scored.
                with suppress(LimitExceededError):
                    self._sample.message_limit = 1

    def _report_model_calls(self) -> None:
        for event in transcript().events:
            if isinstance(event, ModelEvent) and event.output.usage and event.uuid not in self._reported:
                self._reported.add(event.uuid)
                used = event.output.usage
                cached, written = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
                usage = Usage(
                    input_tokens=used.input_tokens + cached + written,
                    cached_tokens=cached,
                    output_tokens=used.output_tokens,
                    cost=used.total_cost,
                )
                with suppress(TrialOver):
                    self.trial.report(Message(text=event.output.completion, model=event.model, usage=usage))


def _moved(command: str) -> str:
    for theirs, ours in _PLACES.items():
        command = command.replace(theirs, ours)
    return command


async def _in_thread(call: Callable[[], T]) -> T:
    """Not limited to anyio's forty threads, because most of these only wait."""
    return await anyio.to_thread.run_sync(call, limiter=anyio.CapacityLimiter(math.inf))
