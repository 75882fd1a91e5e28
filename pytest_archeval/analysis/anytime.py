"""L1: how quickly an agent turns verdicts into better designs."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from ..schema.assessment import Anytime
from ..schema.result import Result
from ..schema.verdict import Record
from .closure import is_graded
from .figures import geomean, median, share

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
        seconds_to_feasible=feasible.answered if feasible else None,
        submissions_to_win=win.number if win else None,
        seconds_to_win=win.answered if win else None,
    )


def anytime_figures(own: Curves, yardstick: Curves) -> AnytimeFigures | None:
    if not (curves := [curve for repeats in own.values() for curve in repeats]):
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
