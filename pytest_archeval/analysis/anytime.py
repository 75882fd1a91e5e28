"""L1: how quickly an agent turns verdicts into better designs."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from ..schema.assessment import Anytime
from ..schema.card import VERIFIER
from ..schema.result import Result, Submission
from ..schema.verdict import Record, Verdict
from .aggregates import geomean, median, share
from .closure import is_graded

YARDSTICK = "search"

Curves = Mapping[str, Sequence[Anytime]]
"""The repeats of each challenge."""


class AnytimeFigures(Record):
    """The counts and times are medians over the trials that got there."""

    auc: float | None
    """The geomean over valid trials."""
    auc_over_search: float | None
    """The geomean of the ratio to `search`, over the challenges on which both have a valid design."""
    feasible_rate: float | None
    submissions_to_feasible: float | None
    seconds_to_feasible: float | None
    submissions_to_win: float | None
    seconds_to_win: float | None


def anytime(result: Result) -> Anytime | None:
    if not (result.setting.rules.feedback and result.outcome.scored) or is_graded(result):
        return None
    valid = [(each, each.score) for each in result.submissions if each.score is not None]
    feasible = next((each for each in result.submissions if each.outcome.valid), None)
    win = next((each for each, score in valid if score > 1), None)
    best = list(accumulate((score for _, score in valid), max))
    budget = max(result.submission_budget or 0, len(best))
    return Anytime(
        best_so_far=best,
        auc=(sum(best) + best[-1] * (budget - len(best))) / budget if best else None,
        submissions_to_feasible=feasible.number if feasible else None,
        seconds_to_feasible=_seconds_until(feasible, result),
        submissions_to_win=win.number if win else None,
        seconds_to_win=_seconds_until(win, result),
    )


def _seconds_until(submission: Submission | None, result: Result) -> float | None:
    """By the ledger's clock if the trial has one, so that these times are those of its closure figures."""
    if not submission:
        return None
    steps = result.ledger.steps if result.ledger else []
    clocked = [step.time for step in steps if step.tool == VERIFIER]
    return clocked[submission.number - 1] if len(clocked) == len(result.submissions) else submission.answered


def anytime_figures(own: Curves, yardstick: Curves) -> AnytimeFigures | None:
    curves = [curve for repeats in own.values() for curve in repeats]
    if not curves:
        return None
    areas = (
        [geomean(curve.auc for curve in side[name]) for side in (own, yardstick)] for name in own if name in yardstick
    )
    return AnytimeFigures(
        auc=geomean(curve.auc for curve in curves),
        auc_over_search=geomean(area / other for area, other in areas if area and other),
        feasible_rate=share(curve.submissions_to_feasible is not None for curve in curves),
        submissions_to_feasible=median(curve.submissions_to_feasible for curve in curves),
        seconds_to_feasible=median(curve.seconds_to_feasible for curve in curves),
        submissions_to_win=median(curve.submissions_to_win for curve in curves),
        seconds_to_win=median(curve.seconds_to_win for curve in curves),
    )


class Evolution(Record):
    """How the `evolve` agent converges, over the scored trials. Each of its iterations is one submission.

    A design passes by the card's acceptance rule, or without one by beating the baseline.
    """

    first_pass_rate: float
    final_pass_rate: float
    iterations_to_converge: float | None
    """The median, over the trials that passed, of the first iteration that did."""
    cached_share: float | None
    """Cached input tokens among all tokens."""


def is_evolved(result: Result) -> bool:
    return result.agent.partition(":")[0] == "evolve" and result.outcome.scored


def evolution(results: Sequence[Result]) -> Evolution | None:
    """For one agent and setting. None unless it is `evolve`."""
    trials = [result for result in results if is_evolved(result)]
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
