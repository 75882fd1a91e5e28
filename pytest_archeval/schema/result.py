"""A run's plan, and the result of each trial."""

import hashlib
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

from pydantic import Field, computed_field

from .card import Metric
from .events import Usage
from .ledger import Ledger
from .predictions import Modeling
from .setting import Setting
from .verdict import Metrics, Outcome, Record, Verdict

FORMAT = 1
MAX_ATTAINMENT = 1.5
LIMIT_ENDINGS = {
    **{name: f"the limit on {name} was reached" for name in ("steps", "tokens", "cost")},
    "time": "the time limit was reached",
}
"""The `ending` of a trial that each limit cut short."""

Tier = Literal["low", "medium", "high"]


class Budget(Record):
    """What an agent may spend in one trial."""

    steps: int = Field(100, gt=0)
    tokens: int = Field(5_000_000, gt=0)
    cost: float = Field(5.0, gt=0)
    minutes: float | None = Field(None, gt=0)
    """In place of the card's."""
    tier: Tier = "medium"
    """Picks the caps on metered tools."""


@cache
def _slug(challenge: str, agent: str) -> str:
    label = f"{challenge}-{agent}"
    slug = re.sub(r"[^a-z0-9_.]+", "-", label.lower())[:100]
    if slug == label and label.count("-") == 1:
        return slug
    return slug + "-" + hashlib.sha256(f"{challenge}\0{agent}".encode()).hexdigest()[:8]


class TrialKey(Record):
    """One agent on one challenge in one setting, once."""

    challenge: str
    agent: str
    setting: Setting
    repeat: int = 1
    contestant: bool = True
    """False for an agent that is handed the answer."""
    instance_of: str | None = None

    @property
    def family(self) -> str:
        """The challenge that the trial counts for: the instances of one challenge count as one."""
        return self.instance_of or self.challenge

    @property
    def id(self) -> str:
        """The name of the trial's directory."""
        return f"{_slug(self.challenge, self.agent)}-{self.setting}-r{self.repeat}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self.challenge}/{self.repeat}".encode())


class Shard(Record):
    """One machine's part of a run."""

    index: int
    count: int
    lineup: str = ""
    """The agents and settings of the run that was divided."""
    selection: str = ""
    """Its paths, `-k`, `-m` and repeats. Shards of different selections do not add up to a run."""


class AgentIdentity(Record):
    """What stood behind an agent's name."""

    version: str | None = None
    model: str | None = None
    options: dict[str, str] = {}
    files: dict[str, str] = {}
    """The digests of its program's files, or of its function's source."""

    def differences(self, other: "AgentIdentity") -> list[str]:
        """In words, from this to the other."""
        before = {"version": self.version, "model": self.model, **self.options}
        after = {"version": other.version, "model": other.model, **other.options}
        values = [
            f"{name} from {before.get(name)!s:.80} to {after.get(name)!s:.80}" for name in differing(before, after)
        ]
        return values + [f"the file {name}" for name in differing(self.files, other.files)]


def differing(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    """The keys that have different values, or that only one of the two has."""
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


class Plan(Record):
    """`run.json`: the trials that a run set out to make, so that one that never finished is still counted."""

    format: int = FORMAT
    budget: Budget = Budget()
    trials: list[TrialKey] = []
    shards: list[Shard] = []
    uncollected: list[str] = []
    """The cards that could not be read, whose trials are therefore missing."""
    version: str | None = None
    """The release of pytest-archeval that began the run."""
    label: str | None = None
    accepted_changes: list[str] = []
    """The parts of fingerprints, or `agent`, that the user allowed to differ within this run."""
    agents: dict[str, AgentIdentity] = {}
    """Gathered from the results when the run ends, as are the next two."""
    sandboxes: list[str] = []
    fingerprints: dict[str, dict[str, str]] = {}
    """The parts of each challenge's fingerprint."""


class Submission(Verdict):
    number: int
    submitted: float
    """Seconds since the trial began."""
    answered: float
    commit: str


def final_submission(submissions: Sequence[Submission]) -> Submission | None:
    """The one that counts: the best valid one, the earliest among equals; else the last."""
    valid = [submission for submission in submissions if submission.outcome.valid]
    return max(valid or submissions[-1:], key=lambda submission: submission.merit, default=None)


class Result(TrialKey):
    """`result.json`."""

    format: int = FORMAT
    outcome: Outcome
    detail: str = ""
    score: float | None = None
    metrics: Metrics = {}
    reward: float | None = None
    accepted: bool | None = None
    gate: str | None = None
    ledger: Ledger | None = None
    """Only for a card with metered tools, a reward or an acceptance rule."""
    submissions: list[Submission] = []
    final: int | None = None
    """The number of the submission that counts."""
    submission_budget: int | None = None
    fingerprint: str | None = None
    fingerprint_parts: dict[str, str] = {}
    """Empty in a run of release 0.1.0, which has none of the next three either."""
    version: str | None = None
    """The release of pytest-archeval."""
    sandbox: str | None = None
    agent_identity: AgentIdentity | None = None
    domain: str | None = None
    adapter: str | None = None
    metric: Metric | None = None
    baseline_metrics: Metrics = {}
    baseline_workloads: dict[str, float] = {}
    """The baseline's scored metric on each workload, by its path in the challenge."""
    reference_score: float | None = None
    reference_holdout_score: float | None = None
    search_score: float | None = None
    """What `search` reaches at the card's budget, by the recorded baseline: on the hold-out where there is one."""
    holdout: Verdict | None = None
    modeling: Modeling | None = None
    deliverables: list[str] = []
    starter_as_final: bool | None = None
    """Whether the submission that counts is the starter design."""
    runs: str = ""
    """The pattern of a command that runs the simulator."""
    builds: str = ""
    usage: Usage | None = None
    started: str | None = None
    seconds: float | None = None
    ending: str | None = None
    """Why the agent stopped."""
    agent_error: str | None = None

    @classmethod
    def unscored(cls, key: TrialKey, outcome: Outcome, detail: str) -> "Result":
        return cls(**key.model_dump(include=set(TrialKey.model_fields)), outcome=outcome, detail=detail)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def attainment(self) -> float | None:
        """0 at the baseline and 1 at the reference. None if the trial was not scored, or no reference beats 1.0."""
        if not self.outcome.scored:
            return None
        if not self.outcome.valid or (self.holdout and not self.holdout.outcome.valid):
            return 0.0
        if self.score is None:
            return (self.holdout or self).reward
        # Release 0.1.0 stored the reference's score on the workloads only, so its runs are compared there.
        if self.holdout and self.reference_holdout_score:
            return attainment(self.holdout.score, self.reference_holdout_score)
        return attainment(self.score, self.reference_score)

    @property
    def best_known(self) -> float | None:
        """The score that attains 1."""
        return self.reference_holdout_score or self.reference_score

    @property
    def cut_short(self) -> bool:
        """Whether a limit on steps, tokens, cost or time ended the trial."""
        return self.outcome.scored and self.ending in LIMIT_ENDINGS.values()


def attainment(score: float | None, reference: float | None) -> float | None:
    """The share of the reference's gain over the baseline that a score reaches, in logarithms."""
    if score is None or reference is None or reference <= 1:
        return None
    return round(min(max(math.log(score) / math.log(reference), 0.0), MAX_ATTAINMENT), 12)
