"""The outcome figures of some trials, their uncertainty, and their gap to the hold-out."""

from collections import Counter
from collections.abc import Sequence

from ..schema.result import Result
from ..schema.verdict import Outcome, Record
from .aggregates import geomean, median, present, share, split
from .closure import is_graded

FAR_ABOVE_REFERENCE = 1.5
RESAMPLES = 2000


class Outcomes(Record):
    trials: int
    valid: int
    wins: int
    hard_failures: int
    failures_by_outcome: dict[Outcome, int]
    errors: int
    skipped: int
    coverage: float
    """The share of the trials that were scored."""
    geomean: float | None
    median: float | None
    win_rate: float | None
    suspicious: int
    """Scores far above the reference design's."""
    tokens: int | None
    cost: float | None
    """None if the price of any model call is unknown."""


class Intervals(Record):
    """95% bootstrap intervals."""

    geomean_low: float | None
    geomean_high: float | None
    win_rate_low: float | None
    win_rate_high: float | None


class Holdout(Record):
    """The final designs that were also measured on a hold-out."""

    designs: int
    failures: int
    """Those that are invalid there."""
    public: float | None
    """The geomean of the others on the scored workloads."""
    private: float | None
    gap: float | None


def won(result: Result) -> bool | None:
    """None for a trial that cannot win or lose."""
    return (result.score or 0) > 1 if result.outcome.scored and not is_graded(result) else None


def suspicious(result: Result) -> bool:
    return bool(result.score and result.reference_score and result.score > FAR_ABOVE_REFERENCE * result.reference_score)


def outcomes(results: Sequence[Result]) -> Outcomes:
    counts = Counter(result.outcome for result in results)
    failures = {outcome: count for outcome, count in sorted(counts.items()) if outcome.hard_failure}
    scores, wins = [result.score for result in results], present(map(won, results))
    usages = present(result.usage for result in results)
    costs = present(usage.cost for usage in usages)
    return Outcomes(
        trials=len(results),
        valid=counts[Outcome.SIM_OK],
        wins=sum(wins),
        hard_failures=sum(failures.values()),
        failures_by_outcome=failures,
        errors=counts[Outcome.ERROR],
        skipped=counts[Outcome.SKIPPED],
        coverage=(counts[Outcome.SIM_OK] + sum(failures.values())) / len(results),
        geomean=geomean(scores),
        median=median(scores),
        win_rate=share(wins),
        suspicious=sum(map(suspicious, results)),
        tokens=sum(usage.tokens for usage in usages) if usages else None,
        cost=sum(costs) if usages and len(costs) == len(usages) else None,
    )


def intervals(results: Sequence[Result]) -> Intervals | None:
    """Resamples challenges, each with all of its repeats. None without repeats, or with only one challenge."""
    clusters = split((result for result in results if won(result) is not None), lambda result: result.challenge)
    if len(clusters) < 2 or all(len(cluster) == 1 for cluster in clusters.values()):
        return None
    import numpy as np

    totals = []
    for _, cluster in sorted(clusters.items()):
        scores = present(result.score for result in cluster)
        totals.append([np.log(scores).sum(), len(scores), sum(score > 1 for score in scores), len(cluster)])
    table, generator = np.array(totals), np.random.default_rng(0)
    drawn = (
        np.bincount(generator.integers(len(table), size=len(table)), minlength=len(table)) for _ in range(RESAMPLES)
    )
    logs, valid, wins, scored = np.array([weights @ table for weights in drawn]).T
    means = np.exp(logs[valid > 0] / valid[valid > 0])
    enough = np.count_nonzero(table[:, 1]) > 1
    low, high = np.percentile(means, [2.5, 97.5]).round(12).tolist() if enough else (None, None)
    rates = np.percentile(wins / scored, [2.5, 97.5]).tolist()
    return Intervals(geomean_low=low, geomean_high=high, win_rate_low=rates[0], win_rate_high=rates[1])


def holdout(results: Sequence[Result]) -> Holdout | None:
    if not (verdicts := [(result, result.holdout) for result in results if result.holdout]):
        return None
    public = geomean(result.score for result, verdict in verdicts if verdict.outcome.valid)
    private = geomean(verdict.score for _, verdict in verdicts)
    return Holdout(
        designs=len(verdicts),
        failures=sum(not verdict.outcome.valid for _, verdict in verdicts),
        public=public,
        private=private,
        gap=public - private if public and private else None,
    )
