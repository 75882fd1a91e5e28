"""What an agent predicted at L3, beside what the simulator measured."""

from typing import Annotated

from pydantic import AfterValidator, Field

from .verdict import Record

Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Positive = Annotated[Number, Field(gt=0)]


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


class Prediction(Record):
    """`prediction.json`, in the card's metric."""

    predicted: Annotated[Number, Field(ge=0)]
    range: Annotated[tuple[Number, Number], AfterValidator(_ordered)] | None = None
    baseline_predicted: Positive | None = None


class Candidate(Record):
    """One directory of `candidates/`. Each of its two values is either there, or missing for a stated reason."""

    name: str
    measured: float | None = None
    unmeasured: str = ""
    predicted: float | None = None
    unpredicted: str = ""


class Modeling(Record):
    tau: float | None = None
    """Kendall's τ-b between the predicted and the measured metric of the candidates."""
    reason: str = ""
    """Why there is no τ."""
    candidates: list[Candidate] = []
    """The distinct designs."""
    prediction: Prediction | None = None
    problems: dict[str, str] = {}
    """Why files that the setting asks for are missing, or were not used."""
