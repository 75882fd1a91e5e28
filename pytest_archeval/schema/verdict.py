"""What the verifier answers."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict

Metrics = dict[str, float]


def rounded(value: float) -> float:
    """To 12 digits, so that rounding error never turns a tie into a win or crosses a bound: 2.1 over 0.7 is 3."""
    return float(f"{value:.12g}")


class Record(BaseModel):
    """The base of everything that is stored."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Outcome(StrEnum):
    SIM_OK = "SIM_OK"
    VALIDATION_REJECT = "VALIDATION_REJECT"
    BUILD_FAIL = "BUILD_FAIL"
    SIM_TIMEOUT = "SIM_TIMEOUT"
    SIM_CRASH = "SIM_CRASH"
    # The rest are outcomes of trials only.
    NO_SUBMISSION = "NO_SUBMISSION"
    ERROR = "ERROR"
    SKIPPED = "SKIPPED"
    RUNNING = "RUNNING"
    """Under way or queued, in a run that is still going on. It is never stored."""

    @cached_property
    def valid(self) -> bool:
        return self is Outcome.SIM_OK

    @cached_property
    def scored(self) -> bool:
        """Whether it says something about the agent."""
        return self not in (Outcome.ERROR, Outcome.SKIPPED, Outcome.RUNNING)

    @cached_property
    def hard_failure(self) -> bool:
        return self.scored and not self.valid


class Verdict(Record):
    """The answer to one submission, as the agent gets it."""

    outcome: Outcome
    score: float | None = None
    """The ratio to the baseline. Null for an invalid design, and on a card of kind `pass` or `fraction`."""
    metrics: Metrics = {}
    """Each metric over all workloads: the geomean, or the mean if a value is not positive.

    A constrained metric has the value of its worst workload. If it is also the scored one, that is `worst_<name>`.
    """
    detail: str = ""
    reward: float | None = None
    """From 0 to 1, and 0 for an invalid design. Null on a card without a reward."""
    accepted: bool | None = None
    """Whether the card's acceptance rule holds. Null on a card without one."""
    gate: str | None = None
    """The gate that failed."""
    workloads: dict[str, Metrics] = {}
    """At L1, the metrics of a valid design on `workload_1`, `workload_2` and so on."""

    @property
    def merit(self) -> float:
        """Orders the designs of one challenge: the score, or where there is none the reward."""
        return self.score or self.reward or 0


class Evaluation(Verdict):
    """All that the verifier knows about one design. `detail` holds no simulated figure; `log` may."""

    log: str = ""
    workloads: dict[str, Metrics] = {}
    """By their paths in the challenge."""
    cpu_seconds: float = 0
    measured_rejection: bool = False
    """Whether the failure tells on which side of a measured constraint the design lies."""

    def verdict(self, feedback: bool, hidden: Sequence[str] = ()) -> Verdict:
        """What an agent is told. `hidden` has the workloads' paths in order, which the text must not give away."""
        shown: dict[str, Any] = {name: getattr(self, name) for name in Verdict.model_fields}
        shown["workloads"] = {}
        if feedback:
            shown["workloads"] = {_neutral_name(place): each for place, each in enumerate(self.workloads.values())}
        if feedback or self.outcome.valid:
            shown["detail"] = f"{self.detail}\n{self.log}".strip()
        else:
            shown |= {"score": None, "metrics": {}}
        return Verdict(**shown | {"detail": _without_names(shown["detail"], hidden)})


def _neutral_name(place: int) -> str:
    return f"workload_{place + 1}"


def _without_names(text: str, paths: Sequence[str]) -> str:
    """Put neutral names for the workloads' paths, and for their file names unless those are plain words."""
    if not (text and paths):
        return text
    names = {}
    for place, path in enumerate(paths):
        names[path] = names[f"/challenge/{path}"] = _neutral_name(place)
        if PurePosixPath(path).suffix:
            names[PurePosixPath(path).name] = _neutral_name(place)
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", lambda found: names[found[0]], text)
