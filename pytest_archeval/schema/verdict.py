"""What the verifier answers."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

Metrics = dict[str, float]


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

    @property
    def valid(self) -> bool:
        return self is Outcome.SIM_OK

    @property
    def scored(self) -> bool:
        """Whether it says something about the agent."""
        return self not in (Outcome.ERROR, Outcome.SKIPPED, Outcome.RUNNING)

    @property
    def hard_failure(self) -> bool:
        return self.scored and not self.valid


class Verdict(Record):
    """The answer to one submission, as the agent gets it."""

    outcome: Outcome
    score: float | None = None
    """The ratio to the baseline. Null for an invalid design, and on a card of kind `pass` or `fraction`."""
    metrics: Metrics = {}
    """Each metric over all workloads: the geomean, or the mean if a value is not positive."""
    detail: str = ""
    reward: float | None = None
    """From 0 to 1, and 0 for an invalid design. Null on a card without a reward."""
    accepted: bool | None = None
    """Whether the card's acceptance rule holds. Null on a card without one."""
    gate: str | None = None
    """The gate that failed."""

    @property
    def merit(self) -> float:
        """Orders the designs of one challenge: the score, or where there is none the reward."""
        return self.score or self.reward or 0


class Evaluation(Verdict):
    """All that the verifier knows about one design. `detail` holds no simulated figure; `log` may."""

    log: str = ""
    workloads: dict[str, Metrics] = {}
    cpu_seconds: float = 0

    def verdict(self, feedback: bool) -> Verdict:
        shown = {name: getattr(self, name) for name in Verdict.model_fields}
        if feedback or self.outcome.valid:
            return Verdict(**shown | {"detail": f"{self.detail}\n{self.log}".strip()})
        return Verdict(**shown | {"score": None, "metrics": {}})
