"""What a trial spent on metered tools and verdicts, step by step."""

from .verdict import Record


class LedgerStep(Record):
    """One call of a metered tool, or one verdict."""

    tool: str
    """`verifier` for a verdict."""
    time: float
    """The agent's seconds so far, without those in which it waited for tools and verdicts."""
    cost: float
    """Its share of the budget, of which each capped tool and the verifier hold equal parts."""
    cpu_seconds: float | None
    """Null for a verdict on an invalid design."""
    succeeded: bool
    """The tool exited with 0, or the design was valid."""
    changed: list[str] = []
    """The files that differ from what the steps before it saw."""
    layers: list[str] = []
    """The layers to which they belong."""
    rollback: bool = False
    """Whether one of those layers is earlier than the one that the step before it exercised."""
    improved: bool = False
    """Whether it is a verdict on a valid design that is better than all before it."""
    accepted: bool = False
    best_reward: float | None = None
    """Of the verdicts so far, this one included."""


class Ledger(Record):
    caps: dict[str, int | None]
    """The calls that each tool allowed. Null is no cap."""
    rewarded: bool
    """Whether the card gives a reward."""
    has_acceptance: bool
    paired_with: list[str] = []
    steps: list[LedgerStep] = []
