"""The agent's sandbox, with the files that one setting allows."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from ..sandbox.backend import ENVIRONMENT
from ..sandbox.client import Done, File, Sandbox, Snapshot
from ..sandbox.runtime import USER_BASE
from ..schema.errors import BadInput, Fault
from ..schema.events import Activity
from ..schema.predictions import CANDIDATES, MODELING_FILES
from ..schema.setting import Setting
from ..store.names import is_storable
from ..verifier.verifier import Verifier
from ..verifier.visibility import SOURCE_MOUNT

MAX_EXTRA_FILES = 256
MAX_EXTRA_BYTES = 16 << 20
MAX_HISTORY_FILE = 1 << 20


@dataclass(frozen=True)
class Requirements:
    """What an agent that runs inside its workspace brings along, as the attribute `requirements` of its callable."""

    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Read-only trees from the cache."""
    memory_mb: int = 0
    """The least that it needs."""


@dataclass(frozen=True)
class Changes:
    """What has happened in the workspace since the last look."""

    paths: list[str]
    """Written or deleted."""
    files: dict[str, File]
    """The new contents that are small enough."""
    deleted: list[str]
    activity: Activity


class Workspace:
    """Its sandbox starts when it is first used, so that an agent's requirements can be added until then."""

    def __init__(self, verifier: Verifier, setting: Setting) -> None:
        self.setting = setting
        self._card = verifier.card
        self._spares = verifier.evaluator.workspaces
        self._spec = verifier.visibility.workspace(setting.rules)
        self._files = {name: _read(path) for name, path in verifier.visibility.files.items()}
        self.starter = {name: file for name, file in self._files.items() if not name.startswith("evidence/")}
        self.evidence = [name for name in self._files if name not in self.starter]
        self.programs_watched = False
        self.asked_for = [*self._card.deliverables, *MODELING_FILES]
        self._env: dict[str, str] = {}
        if setting.rules.simulator:
            self._env["PYTHONPATH"] = f"/workspace/simulator:{ENVIRONMENT['PYTHONPATH']}"
            self._env["PYTHONUSERBASE"] = USER_BASE
        self._lock = threading.Lock()
        self._sandbox: Sandbox | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hang_up(self) -> None:
        """Let the sandbox end, without waiting for it."""
        with self._lock:
            self._closed = True
        if self._sandbox:
            self._sandbox.hang_up()

    def close(self) -> None:
        self.hang_up()
        if self._sandbox:
            self._sandbox.close()

    def provide(self, requirements: Requirements) -> None:
        if self._sandbox:
            raise BadInput("a fixture used the workspace before the agent's files and packages could be put there")
        memory_mb = max(self._spec.memory_mb, requirements.memory_mb)
        self._spec = replace(self._spec, mounts={**requirements.mounts, **self._spec.mounts}, memory_mb=memory_mb)

    @property
    def sandbox(self) -> Sandbox:
        with self._lock:
            if not self._sandbox:
                if self._closed:
                    raise Fault("the workspace has been closed")
                self._sandbox = self._spares.take(self._spec)
                self._fill(self._sandbox)
            return self._sandbox

    def _fill(self, sandbox: Sandbox) -> None:
        sandbox.write(self._files)
        # The evidence can be large, and hundreds of workspaces can be open.
        self._files = {}
        if self.evidence:
            sandbox.ask("watch_reads", paths=self.evidence)
        if self.setting.rules.simulator:
            with suppress(OSError):
                sandbox.ask("watch")
            copy = sandbox.run(["/opt/base/bin/bash", "-c", f"cp -Rp {SOURCE_MOUNT} simulator"], seconds=600)
            if copy.exit_code:
                raise Fault(f"cannot copy the simulator to the workspace: {copy.output}")
            # An old or hardened kernel shows no program, not even this one.
            self.programs_watched = bool(sandbox.ask("executed")[0]["programs"])
        sandbox.ask("changes")

    def run(
        self,
        command: str,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
        env: Mapping[str, str] | None = None,
        on_output: Callable[[bytes], None] | None = None,
    ) -> Done:
        argv = ["/opt/base/bin/bash", "-c", command]
        return self.sandbox.run(
            argv, seconds=seconds, clock=clock, env={**self._env, **(env or {})}, on_output=on_output
        )

    def snapshot(self) -> Snapshot:
        """Freeze the deliverables and, where the setting asks for them, the modelling files."""
        limit = self._card.limits.deliverable_kb * 1024
        snapshot = self.sandbox.read(self._card.deliverables, file_limit=limit)
        if not self.setting.rules.modeling:
            return snapshot
        extras = self.sandbox.read(
            MODELING_FILES,
            [CANDIDATES],
            file_limit=max(limit, MAX_HISTORY_FILE),
            total_limit=MAX_EXTRA_BYTES,
            count_limit=MAX_EXTRA_FILES,
        )
        plain = {name: file for name, file in extras.files.items() if is_storable(name)}
        wanted = {name: file for name, file in plain.items() if name not in self._card.deliverables}
        return Snapshot(wanted | snapshot.files, snapshot.problems)

    def changes(self, max_bytes: int) -> Changes:
        """`max_bytes` bounds the bytes of the contents."""
        changed = self.sandbox.ask("changes")[0]
        written, deleted = changed["written"], changed["deleted"]
        total = min(max_bytes, MAX_EXTRA_BYTES)
        files = self.sandbox.read(written, file_limit=MAX_HISTORY_FILE, total_limit=total).files if written else {}
        executed = self.sandbox.ask("executed")[0] if self.programs_watched else {"programs": [], "modules": {}}
        activity = Activity(programs=executed["programs"], modules=executed["modules"], evidence=changed["read"])
        return Changes(sorted(written + deleted), files, deleted, activity)


def _read(path: Path) -> File:
    return File(path.read_bytes(), executable=bool(path.stat().st_mode & 0o100))
