"""The cells of the heat map: each challenge's distance from its best known design."""

import math
from dataclasses import dataclass

from ..analysis.outcomes import Outcomes
from .rows import brief
from .text import number

DEEPEST_LOSS = 3
"""The inverse of the score at which the orange saturates. The blue does at an attainment of 1."""


@dataclass(frozen=True)
class Cell:
    text: str
    kind: str
    strength: int
    """Of the colour, in percent."""
    hint: str


def cell(part: Outcomes, remark: str = "") -> Cell:
    counts = [
        ("valid", part.valid),
        *part.failures_by_outcome.items(),
        ("invalid on the hold-out", part.invalid_on_holdout),
        ("RUNNING", part.running),
        ("ERROR", part.errors),
        ("SKIPPED", part.skipped),
    ]
    hint = ", ".join(f"{count} {name}" for name, count in counts if count) + f". {remark}".rstrip()
    text = brief(part)
    if not part.valid:
        return Cell(text, text, 0, hint)
    if part.geomean:
        hint = f"score {number(part.geomean)} on the scored workloads; {hint}"
    if part.invalid_on_holdout == part.valid:
        return Cell(text, "failed", 0, hint)
    depth = math.log(part.geomean or 1, DEEPEST_LOSS)
    if part.attainment is not None:
        depth = part.attainment or min(depth, 0)
    return Cell(text, "win" if depth > 0 else "loss", round(100 * min(1, abs(depth)) ** 0.7), hint)
