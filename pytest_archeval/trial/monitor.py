"""The monitor: it writes down everything that happens in a trial, as it happens."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from ..sandbox.cache import write_atomically
from ..sandbox.client import File, Snapshot
from ..schema.errors import TrialOver, writing_to
from ..schema.events import Action, Activity, Edit, Event, Prompt, Submitted, Verified
from ..schema.verdict import Evaluation, Verdict
from ..store.directories import TrialDirectory
from ..store.history import History
from ..store.redaction import Redactor
from .workspace import Workspace

MAX_EVENT_BYTES = 64 << 20
MAX_HISTORY_BYTES = 256 << 20


class Monitor:
    def __init__(self, directory: TrialDirectory, workspace: Workspace) -> None:
        self.directory = directory
        self._workspace = workspace
        self._redactor = Redactor()
        self._start = time.monotonic()
        self._lock = threading.RLock()
        self._history_bytes = 0
        self._events = directory.events.open("wb", buffering=0)
        self._history = History(directory.history)
        self._history.send_commit("Starter", workspace.starter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._events.close()
            self._history.close()

    @property
    def now(self) -> float:
        return round(time.monotonic() - self._start, 4)

    @property
    def full(self) -> bool:
        with self._writing():
            return self._events.tell() > MAX_EVENT_BYTES

    def record(self, event: Event) -> None:
        with self._writing():
            stamp: dict[str, object] = {"time": self.now}
            if isinstance(event, Prompt):
                stamp["has_evidence"] = bool(self._workspace.evidence)
                stamp["programs_watched"] = self._workspace.programs_watched
            stamped = self._redactor.record(event).model_copy(update=stamp)
            line = stamped.model_dump_json().encode() + b"\n"
            # A disk that fills takes a part of the line without an error, and refuses only the rest.
            while line:
                line = line[self._events.write(line) :]

    def record_edits(self) -> None:
        """Record what has run in the workspace since the last look, and commit what has changed."""
        with self._writing():
            changes = self._workspace.changes(MAX_HISTORY_BYTES - self._history_bytes)
            if changes.activity != Activity():
                self.record(changes.activity)
            if changes.paths:
                self._history_bytes += sum(len(file.data) for file in changes.files.values())
                commit = self._history.commit("Edit", self._clean(changes.files), changes.deleted)
                self.record(Edit(paths=changes.paths, commit=commit))

    def record_milestone(self, message: str) -> str:
        """A commit of the agent's own, which marks the workspace as it is. Returns its id."""
        with self._writing():
            self.record_edits()
            commit = self._history.commit(self._redactor.text(message).replace("\0", ""), {})
            self.record(Action(tool="commit", arguments={"message": message}, output=commit))
            return commit

    def read_history(self, since: str | None) -> str:
        with self._writing():
            return self._history.log(since)

    def record_submission(self, number: int, snapshot: Snapshot) -> str:
        """Store the frozen files, and return the id of the commit that holds them."""
        with self._writing():
            files = self._clean(snapshot.files)
            contents = {name: file.data for name, file in files.items()}
            self.directory.save_submission(number, contents, self._workspace.asked_for)
            commit = self._history.commit(f"Submission {number}", files, snapshot.problems)
            self.record(Submitted(number=number, commit=commit))
            return commit

    def record_verdict(self, number: int, commit: str, evaluation: Evaluation, verdict: Verdict) -> None:
        with self._writing():
            evaluation, verdict = self._redactor.record(evaluation), self._redactor.record(verdict)
            write_atomically(self.directory.evaluation(number), evaluation.model_dump_json(indent=1))
            self._history.note(commit, verdict.model_dump_json(indent=1) + "\n")
            self.record(Verified(number=number, verdict=verdict))

    def _clean(self, files: Mapping[str, File]) -> dict[str, File]:
        """An agent on the host may have put a key into its workspace."""
        redactor = self._redactor
        return {
            name if name in self._workspace.asked_for else redactor.text(name): File(redactor.data(data), executable)
            for name, (data, executable) in files.items()
        }

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            if self._events.closed:
                raise TrialOver("the trial is over")
            with writing_to(self.directory.path):
                yield
