"""The agent's sandbox, furnished for one setting."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from ..sandbox.backend import ENVIRONMENT
from ..sandbox.client import Done, File, Sandbox, Snapshot
from ..schema.errors import Fault
from ..schema.setting import Setting
from ..verifier.verifier import Verifier
from ..verifier.visibility import SOURCE_MOUNT

MODELING_FILES = ["analysis.md", "design.md", "prediction.json", "model.py"]
CANDIDATES = "candidates"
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


class Workspace:
    def __init__(self, verifier: Verifier, setting: Setting, requirements: Requirements | None = None) -> None:
        self.setting = setting
        self._card = verifier.card
        visibility = verifier.visibility
        files = {
            name: File(path.read_bytes(), bool(path.stat().st_mode & 0o100)) for name, path in visibility.files.items()
        }
        self.starter = {name: file for name, file in files.items() if not name.startswith("evidence/")}
        spec = visibility.workspace(setting.rules)
        if requirements:
            memory_mb = max(spec.memory_mb, requirements.memory_mb)
            spec = replace(spec, mounts={**requirements.mounts, **spec.mounts}, memory_mb=memory_mb)
        self.sandbox = Sandbox(verifier.simulator.backend, spec)
        self._env = (
            {"PYTHONPATH": f"/workspace/simulator:{ENVIRONMENT['PYTHONPATH']}"} if setting.rules.simulator else {}
        )
        try:
            self.sandbox.write(files)
            if setting.rules.simulator:
                copy = self.sandbox.run(["/opt/base/bin/cp", "-Rp", SOURCE_MOUNT, "simulator"], seconds=600)
                if copy.exit_code:
                    raise Fault(f"cannot copy the simulator to the workspace: {copy.output}")
            self.sandbox.ask("changes")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.sandbox.close()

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
        plain = {name: file for name, file in extras.files.items() if name.isprintable() and len(name) < 200}
        wanted = {name: file for name, file in plain.items() if name not in self._card.deliverables}
        return Snapshot(wanted | snapshot.files, snapshot.problems)

    def changes(self, allowance: int) -> tuple[list[str], dict[str, File], list[str]]:
        """Since the last call: the paths that changed, the new contents that are small enough, and the deletions."""
        changed = self.sandbox.ask("changes")[0]
        written, deleted = changed["written"], changed["deleted"]
        total = min(allowance, MAX_EXTRA_BYTES)
        files = self.sandbox.read(written, file_limit=MAX_HISTORY_FILE, total_limit=total).files if written else {}
        return sorted(written + deleted), files, deleted
