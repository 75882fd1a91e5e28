"""The three settings. Everything in which they differ is in this file."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Rules:
    title: str
    browse: bool
    """The connector shows simulator files."""
    simulator: bool
    """The workspace holds the simulator."""
    metered: bool
    """The connector runs the card's metered tools."""
    feedback: bool
    """Valid verdicts do not end the trial, and failed ones come with figures and logs."""
    modeling: bool
    """The agent also delivers an analysis, a prediction and a model."""


class Setting(StrEnum):
    L1 = "L1"
    L2 = "L2"
    L3 = "L3"

    @property
    def rules(self) -> Rules:
        return _RULES[self]


_RULES = {
    Setting.L1: Rules("full harness", browse=True, simulator=False, metered=True, feedback=True, modeling=False),
    Setting.L2: Rules("simulator source", browse=True, simulator=True, metered=True, feedback=False, modeling=False),
    Setting.L3: Rules("agent only", browse=False, simulator=False, metered=False, feedback=False, modeling=True),
}
