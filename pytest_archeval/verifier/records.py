"""`baselines/<challenge>.json`: what a challenge's baseline and reference measured, under which fingerprint."""

from pathlib import Path

from pydantic import ValidationError

from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.verdict import Metrics, Record


class BaselineRecord(Record):
    fingerprint: str
    """The verifier's `definition`."""
    workloads: dict[str, Metrics]
    reference: str
    """The digest of the reference design."""
    reference_score: float
    reference_holdout_score: float | None = None
    search_score: float | None = None
    """What `search` reaches at the card's budget: on the hold-out where there is one."""


def record_path(challenge: Challenge) -> Path:
    return challenge.baselines / f"{challenge.name}.json"


def load_record(challenge: Challenge) -> BaselineRecord | None:
    if not (path := record_path(challenge)).is_file():
        return None
    try:
        return BaselineRecord.model_validate_json(path.read_bytes())
    except ValidationError:
        raise BadInput(f"{path} is damaged: delete it, and run `archeval check --record` on the challenge") from None
