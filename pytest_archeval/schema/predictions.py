"""What an agent predicted at L3, beside what the simulator measured."""

import math
from typing import Annotated

from pydantic import AfterValidator, Field, computed_field

from .verdict import Record, rounded

MODELING_FILES = ["analysis.md", "design.md", "prediction.json", "model.py"]
CANDIDATES = "candidates"
"""The directory that is frozen with them."""
MIN_CANDIDATES = 3
"""The fewest designs that have a τ."""
PASSING_TAU = 0.6
MAX_RANGE_FACTOR = 3
"""A predicted range can count as a hit only if its ends are within this factor of each other."""

Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Positive = Annotated[Number, Field(gt=0)]


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


def _finite(value: float) -> float | None:
    return rounded(value) if math.isfinite(value) else None


class Prediction(Record):
    """`prediction.json`, in the card's metric."""

    predicted: Annotated[Number, Field(ge=0)]
    range: Annotated[tuple[Number, Number], AfterValidator(_ordered)] | None = None
    baseline_predicted: Positive | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def range_factor(self) -> float | None:
        """The range's width: its upper end over its lower. Null without a range, and for one that reaches zero."""
        if self.range is None or self.range[0] <= 0:
            return None
        return _finite(self.range[1] / self.range[0])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def range_is_narrow(self) -> bool | None:
        """Whether the range can count as a hit. Null without a range."""
        if self.range is None:
            return None
        return self.range_factor is not None and self.range_factor <= MAX_RANGE_FACTOR

    def covers(self, measured: float) -> bool | None:
        """Whether the range is a hit: it is narrow, and holds the measurement. None without a range."""
        if self.range is None:
            return None
        low, high = self.range
        return bool(self.range_is_narrow) and low <= measured <= high


class Candidate(Record):
    """A design that the model was tried on. Each of its two values is either there, or missing for a stated reason."""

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
    """The agent's distinct designs."""
    probe_tau: float | None = None
    """The same on the challenge's hidden probes."""
    probe_reason: str = ""
    """Why there is no `probe_tau`."""
    probes: list[Candidate] = []
    """Empty if the challenge has none, or if nothing was submitted."""
    baseline: Candidate | None = None
    prediction: Prediction | None = None
    problems: dict[str, str] = {}
    """Why files that the setting asks for are missing, or were not used."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def invalid_share(self) -> float | None:
        """The share of the candidates that were invalid, and so are missing from τ. Null without candidates."""
        if not self.candidates:
            return None
        return sum(each.measured is None for each in self.candidates) / len(self.candidates)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def baseline_error(self) -> float | None:
        """|predicted - measured| / measured, of the model on the baseline. Null if the model gave no number."""
        if self.baseline is None or self.baseline.predicted is None or not self.baseline.measured:
            return None
        return _finite(abs(self.baseline.predicted - self.baseline.measured) / self.baseline.measured)
