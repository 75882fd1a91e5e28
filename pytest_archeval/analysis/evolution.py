"""How the `evolve` agent converges. Each of its iterations is one submission."""

from collections.abc import Sequence

from ..schema.result import Result
from ..schema.verdict import Record, Verdict
from .figures import median


class Evolution(Record):
    """Over the scored trials. A design passes by the card's acceptance rule, or without one by beating the baseline."""

    first_pass_rate: float
    final_pass_rate: float
    iterations_to_converge: float | None
    """The median, over the trials that passed, of the first iteration that did."""
    cached_share: float | None
    """Cached input tokens among all tokens."""


def evolution(results: Sequence[Result]) -> Evolution | None:
    """For one agent and setting. None unless it is `evolve`."""
    trials = [result for result in results if result.agent.partition(":")[0] == "evolve" and result.outcome.scored]
    if not trials:
        return None
    firsts = [next((s.number for s in trial.submissions if _passes(s)), None) for trial in trials]
    converged = [number for number in firsts if number]
    usages = [trial.usage for trial in trials if trial.usage]
    tokens = sum(usage.tokens for usage in usages)
    return Evolution(
        first_pass_rate=converged.count(1) / len(trials),
        final_pass_rate=len(converged) / len(trials),
        iterations_to_converge=median(converged),
        cached_share=sum(usage.cached_tokens for usage in usages) / tokens if tokens else None,
    )


def _passes(verdict: Verdict) -> bool:
    return (verdict.score or 0) > 1 if verdict.accepted is None else verdict.accepted
