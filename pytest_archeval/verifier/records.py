"""`baselines/<challenge>.json`: what a challenge's baseline and reference measured, and what the deep check found."""

from pathlib import Path
from typing import Literal

from pydantic import JsonValue, ValidationError

from ..schema.card import Card
from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.verdict import Metrics, Record


class Finding(Record):
    """The result of one test of `archeval check --deep`."""

    test: str
    status: Literal["passed", "failed", "does not apply"]
    figure: float | None = None
    min: float | None = None
    max: float | None = None
    detail: str = ""
    design: dict[str, JsonValue] | None = None
    """The design that gave the figure."""


class DeepRecord(Record):
    inputs: str
    """A digest of what was measured: the verifier's `definition`, the reference, the probes and the card's `deep`."""
    budget: tuple[int, int]
    """The valid and the failed verdicts of one search."""
    findings: list[Finding]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "failed"]


class BaselineRecord(Record):
    fingerprint: str
    """The verifier's `definition`."""
    workloads: dict[str, Metrics]
    reference: str
    """The digest of the reference design."""
    reference_score: float
    reference_holdout_score: float | None = None
    search_score: float | None = None
    """What `search` reaches at the card's budget: on the hold-out where there is one.
    The median of three searches, of which one that ends without a valid design counts as the baseline."""
    probes: dict[str, float] = {}
    """The card's metric of each probe on the workloads, by the digest of its design."""
    deep: DeepRecord | None = None


def search_budget(card: Card) -> tuple[int, int]:
    return card.limits.submissions, card.limits.attempts


def record_path(challenge: Challenge) -> Path:
    return challenge.baselines / f"{challenge.name}.json"


def load_record(challenge: Challenge) -> BaselineRecord | None:
    path = record_path(challenge)
    if not path.is_file():
        return None
    try:
        record = BaselineRecord.model_validate_json(path.read_bytes())
    except ValidationError:
        raise BadInput(f"{path} is damaged: delete it, and run `archeval check --record` on the challenge") from None
    if record.deep and record.deep.budget != search_budget(challenge.card):
        # The fingerprint leaves the budget out, so it would let reports show a search with another budget.
        return record.model_copy(update={"search_score": None})
    return record
