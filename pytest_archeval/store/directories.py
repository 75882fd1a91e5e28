"""The layout of a run directory, and reading and writing what is in it."""

import fcntl
import math
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ..sandbox.cache import write_atomically
from ..schema.assessment import Judgement, Observed
from ..schema.documents import problems
from ..schema.errors import BadInput
from ..schema.events import Event, Message, Usage
from ..schema.result import FORMAT, Plan, Result, TrialKey
from ..schema.verdict import Evaluation, Outcome, Record, Verdict
from .names import original_name, stored_names
from .redaction import Redactor

R = TypeVar("R", bound=Record)
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class StillRunning(BadInput):
    """A trial has no result yet, and its run is going on."""


@dataclass(frozen=True)
class TrialDirectory:
    path: Path

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def events(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def trajectory(self) -> Path:
        return self.path / "trajectory.json"

    @property
    def assessment(self) -> Path:
        return self.path / "assessment.json"

    @property
    def judgement(self) -> Path:
        return self.path / "judgement.json"

    @property
    def history(self) -> Path:
        return self.path / "workspace.git"

    @property
    def _escaping_mark(self) -> Path:
        return self.path / "submissions" / "pyvenv.cfg"

    def submitted_files(self, number: int) -> Path:
        return self.path / "submissions" / str(number)

    def save_submission(self, number: int, files: Mapping[str, bytes], asked_for: Collection[str]) -> None:
        """`asked_for` are the files that the task names. The names of all others are the agent's choice."""
        root = self.submitted_files(number)
        root.mkdir(parents=True, exist_ok=True)
        self._escaping_mark.write_text(
            "# pytest passes over a directory with this file. An agent wrote what is here.\n"
        )
        for name, stored in stored_names(files, asked_for).items():
            (root / stored).parent.mkdir(parents=True, exist_ok=True)
            (root / stored).write_bytes(files[name])

    def read_submission(self, number: int, only: Collection[str] | None = None) -> dict[str, bytes]:
        """The files that were frozen. Nothing outside the trial is read, because a run may come from elsewhere."""
        trial, root = (os.path.realpath(path) + os.sep for path in (self.path, self.submitted_files(number)))
        if not root.startswith(trial):
            return {}
        escaped, files = self._escaping_mark.exists(), {}
        for path in sorted(os.path.join(parent, name) for parent, _, names in os.walk(root) for name in names):
            name = original_name(path.removeprefix(root)) if escaped else path.removeprefix(root)
            leads_outside = os.path.islink(path) and not os.path.realpath(path).startswith(trial)
            if (only is None or name in only) and os.path.isfile(path) and not leads_outside:
                files[name] = Path(path).read_bytes()
        return files

    def evaluation(self, number: int) -> Path:
        """The verifier's whole answer, with the log and each workload's metrics."""
        return self.path / "submissions" / f"{number}.json"

    def read_evaluation(self, number: int) -> Evaluation | None:
        """None if it is lost or damaged."""
        with suppress(OSError, ValidationError):
            return Evaluation.model_validate_json(self.evaluation(number).read_bytes())
        return None

    def save(self, result: Result) -> Result:
        result = Redactor().record(result)
        write_record(self.result, result)
        return result

    def read_result(self) -> Result:
        """Raises BadInput with the reason."""
        name = f"{self.path.name}/result.json"
        try:
            result = _read(f"{self.path}/result.json", Result)
        except FileNotFoundError:
            raise self._unfinished() from None
        except OSError as error:
            raise BadInput(f"{name} cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise BadInput(f"{name} {error}") from None
        if not all(_plausible(verdict) for verdict in (result, result.holdout, *result.submissions) if verdict):
            raise BadInput(f"{name} is damaged: a score does not fit its outcome")
        events = f"{self.path}/events.jsonl"
        if not (os.path.isfile(events) and os.access(events, os.R_OK)) and os.path.lexists(events):
            raise BadInput(f"{self.path.name}/events.jsonl cannot be read")
        return result

    def load(self, key: TrialKey) -> Result:
        """A trial without a result that can be read is an error, with the reason."""
        try:
            result = self.read_result()
            if result.id != key.id:
                raise BadInput(f"{self.path.name}/result.json belongs to another trial, {result.id}")
        except BadInput as error:
            outcome = Outcome.RUNNING if isinstance(error, StillRunning) else Outcome.ERROR
            return Result.unscored(key, outcome, str(error)).model_copy(update={"usage": self.usage()})
        return result

    def read_observed(self) -> Observed | None:
        """These readers join paths as text, since pathlib would take a tenth of the time of loading a large run."""
        return read_derived(f"{self.path}/assessment.json", Observed)

    def read_judgement(self) -> Judgement | None:
        path = f"{self.path}/judgement.json"
        return read_derived(path, Judgement) if os.access(path, os.R_OK) else None

    def usage(self) -> Usage | None:
        """By the events, which also tell of a trial that has no result."""
        usages = [event.usage for event in self.read_events() if isinstance(event, Message) and event.usage]
        return reduce(add, usages) if usages else None

    def _unfinished(self) -> BadInput:
        if not RunDirectory(self.path.absolute().parents[1]).is_running:
            return BadInput("the trial did not finish")
        return StillRunning("the trial is running" if self.path.exists() else "the trial is queued")

    def read_events(self) -> Iterator[Event]:
        """A line that was cut short by a crash is passed over."""
        with suppress(OSError), self.events.open("rb") as lines:
            for line in lines:
                with suppress(ValidationError):
                    yield EVENT.validate_json(line)


@dataclass(frozen=True)
class RunDirectory:
    path: Path

    @classmethod
    def unique(cls, parent: Path) -> "RunDirectory":
        return cls(parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")

    @property
    def plan(self) -> Path:
        return self.path / "run.json"

    @property
    def decision(self) -> Path:
        return self.path / "gate.json"

    @property
    def _additions(self) -> Path:
        return self.path / "planned.jsonl"

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the making of trials. The kernel frees the lock however the process ends."""
        with (self.path / ".running").open("a+") as mark:
            fcntl.flock(mark, fcntl.LOCK_SH)
            yield

    @property
    def is_running(self) -> bool:
        try:
            with (self.path / ".running").open() as mark:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @property
    def superseded(self) -> Path:
        return self.path / "superseded"

    def superseded_place(self, key: TrialKey) -> Path:
        return RunDirectory.unique(self.superseded).path.with_suffix(f".{key.id}")

    def superseded_usage(self) -> dict[str, Usage]:
        """What the earlier attempts at each trial spent, by the trial's id."""
        spent: dict[str, Usage] = {}
        for attempt in sorted(self.superseded.glob("*/")):
            if usage := TrialDirectory(attempt).usage():
                trial = attempt.name.partition(".")[2]
                spent[trial] = spent[trial] + usage if trial in spent else usage
        return spent

    def trial(self, key: TrialKey) -> TrialDirectory:
        return TrialDirectory(self.path / f"trials/{key.id}")

    def begin(self, key: TrialKey) -> TrialDirectory:
        """An empty directory for the trial. What an earlier attempt left moves to `superseded/`."""
        directory = self.trial(key)
        if directory.path.exists():
            self.superseded.mkdir(exist_ok=True)
            directory.path.rename(self.superseded_place(key))
        directory.path.mkdir(parents=True)
        return directory

    def save_plan(self, plan: Plan) -> None:
        """Trials are about to change, so an earlier gate's decision no longer holds."""
        self.decision.unlink(missing_ok=True)
        write_atomically(self.plan, plan.model_dump_json() + "\n")
        self._additions.unlink(missing_ok=True)

    def add_to_plan(self, key: TrialKey) -> None:
        """In a time that does not grow with the plan. `load_plan` gives it with the others."""
        with self._additions.open("a", encoding="utf-8") as additions:
            additions.write(key.model_dump_json() + "\n")

    def load_plan(self) -> Plan:
        try:
            plan = _read(self.plan, Plan)
            lines = self._additions.read_bytes().split(b"\n")[:-1] if self._additions.exists() else []
            added = [TrialKey.model_validate_json(line) for line in lines]
            return plan.model_copy(update={"trials": list(dict.fromkeys(plan.trials + added))}) if added else plan
        except (FileNotFoundError, NotADirectoryError):
            raise BadInput(f"{self.path} is not a run: it has no run.json") from None
        except OSError as error:
            raise BadInput(f"{self.plan} cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise BadInput(f"{self.plan} {error}") from None

    def trial_names(self) -> set[str]:
        with suppress(OSError), os.scandir(self.path / "trials") as entries:
            return {entry.name for entry in entries if entry.is_dir() and not entry.name.startswith(".")}
        return set()

    def require_unused(self, remedy: str) -> None:
        if self.plan.exists() or (self.path / "trials").exists() or self.path.is_file():
            raise BadInput(f"{self.path} already holds a run: {remedy}")


def write_record(path: Path, record: Record) -> None:
    write_atomically(path, record.model_dump_json(indent=1) + "\n")


def read_derived(path: Path | str, model: type[R]) -> R | None:
    """A file that can be made again, or None if it is missing, damaged or of another format."""
    with suppress(OSError, ValueError):
        return _read(path, model)
    return None


class _Versioned(Record):
    format: int


def _read(path: Path | str, model: type[R]) -> R:
    """Raises OSError, or ValueError with the end of a sentence about the file."""
    with open(path, "rb", buffering=0) as file:
        data = file.read()
    with suppress(ValidationError):
        record = model.model_validate_json(data)
        if "format" in record.model_fields_set and getattr(record, "format", None) == FORMAT:
            return record
    # Only a file that cannot be used is parsed again, to say why. Its format explains more than its fields do.
    try:
        found = _Versioned.model_validate_json(data).format
        if found != FORMAT:
            raise ValueError(f"has format {found}, and this release reads format {FORMAT}")
        return model.model_validate_json(data)
    except ValidationError as error:
        raise ValueError(f"is damaged: {problems(error)[0]}") from None


def _plausible(verdict: Result | Verdict) -> bool:
    if verdict.score is None:
        return not verdict.outcome.valid or verdict.reward is not None
    return verdict.outcome.valid and 0 < verdict.score < math.inf
