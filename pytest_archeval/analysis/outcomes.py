"""The outcome figures of some trials, their uncertainty, and their gap to the hold-out."""

from collections import Counter
from collections.abc import Sequence

from ..schema.result import LIMIT_ENDINGS, Result
from ..schema.verdict import Outcome, Record
from .aggregates import geomean, mean, median, present, share, split, total_usage
from .attainment import Attainments, interval, mean_attainment, on_challenges, search_attainments
from .closure import is_graded
from .runs import AssessedTrial

FAR_ABOVE_REFERENCE = 1.5
RESAMPLES = 2000
_BATCH = 100
_RAISED, _CRASHED = "the agent raised ", "the program exited with status "
_LIMITS = {ending: limit for limit, ending in LIMIT_ENDINGS.items()}


class Outcomes(Record):
    attainment: float | None = None
    """The mean over challenges of the mean over repeats. Unless `coverage` is 1, it is a lower bound."""
    search_attainment: float | None = None
    """What `search` attains at the same budget, on those of the challenges that have a space."""
    trials: int
    valid: int
    wins: int
    hard_failures: int
    failures_by_outcome: dict[Outcome, int]
    invalid_on_holdout: int = 0
    """Valid designs that are not valid on the hold-out. They attain 0."""
    errors: int
    skipped: int
    running: int = 0
    coverage: float
    """The share of the trials that were scored."""
    agent_errors: int = 0
    """Scored trials in which the agent raised or its program crashed."""
    cut_short: int = 0
    """Scored trials that a limit ended."""
    cut_short_by_limit: dict[str, int] = {}
    geomean: float | None
    median: float | None
    win_rate: float | None
    suspicious: int
    """Scores far above the reference design's."""
    tokens: int | None
    cost: float | None
    """Of all attempts, scored or not. None if the price of any model call is unknown."""


class Intervals(Record):
    """95% intervals."""

    attainment_low: float | None = None
    attainment_high: float | None = None
    geomean_low: float | None = None
    geomean_high: float | None = None
    win_rate_low: float | None = None
    win_rate_high: float | None = None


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
    score, reference = result.score, result.reference_score
    return bool(score and reference and score > FAR_ABOVE_REFERENCE * reference)


def fails_holdout(result: Result) -> bool:
    return result.holdout is not None and not result.holdout.outcome.valid


def agent_error(result: Result) -> str | None:
    """Why the agent raised or its program crashed, in a scored trial."""
    ending = result.ending or ""
    if not (result.agent_error or ending.startswith((_RAISED, _CRASHED))) or not result.outcome.scored:
        return None
    if ending.startswith(_RAISED):
        return ending.removeprefix(_RAISED)
    # The last line of a traceback, or of a program's output, names the cause.
    return (result.agent_error or ending).strip().rpartition("\n")[2]


def limit_reached(result: Result) -> str | None:
    """The limit that cut the trial short."""
    return _LIMITS[result.ending] if result.ending and result.cut_short else None


def outcomes(trials: Sequence[AssessedTrial], attained: Attainments) -> Outcomes:
    """`attained` holds at least the challenges of these trials."""
    results = [trial.result for trial in trials]
    counts = Counter(result.outcome for result in results)
    failures = {outcome: count for outcome, count in sorted(counts.items()) if outcome.hard_failure}
    scored = counts[Outcome.SIM_OK] + sum(failures.values())
    limits = Counter(present(map(limit_reached, results)))
    scores, wins = _pooled(results)
    challenges = {result.challenge for result in results}
    spent = total_usage(trial.spent for trial in trials)
    return Outcomes(
        attainment=mean_attainment(on_challenges(attained, challenges)) if scored else None,
        search_attainment=mean_attainment(search_attainments(results)),
        trials=len(results),
        valid=counts[Outcome.SIM_OK],
        wins=sum(score > 1 for score in present(result.score for result in results)),
        hard_failures=sum(failures.values()),
        failures_by_outcome=failures,
        invalid_on_holdout=sum(map(fails_holdout, results)),
        errors=counts[Outcome.ERROR],
        skipped=counts[Outcome.SKIPPED],
        running=counts[Outcome.RUNNING],
        coverage=scored / len(results),
        agent_errors=len(present(map(agent_error, results))),
        cut_short=limits.total(),
        cut_short_by_limit=dict(sorted(limits.items())),
        geomean=geomean(scores),
        median=median(scores),
        win_rate=mean(wins),
        suspicious=sum(map(suspicious, results)),
        tokens=spent.tokens if spent else None,
        cost=spent.cost if spent else None,
    )


def intervals(results: Sequence[Result], attained: Attainments) -> Intervals | None:
    """An attainment that is only a lower bound has no interval."""
    bounds = _bootstrap(results)
    span = interval(attained) if all(result.outcome.scored for result in results) else None
    if span:
        bounds["attainment_low"], bounds["attainment_high"] = span
    return Intervals(**bounds) if bounds else None


def holdout(results: Sequence[Result]) -> Holdout | None:
    verdicts = [(result, result.holdout) for result in results if result.holdout]
    if not verdicts:
        return None
    public = geomean(result.score for result, verdict in verdicts if verdict.outcome.valid)
    private = geomean(verdict.score for _, verdict in verdicts)
    return Holdout(
        designs=len(verdicts),
        failures=sum(map(fails_holdout, results)),
        public=public,
        private=private,
        gap=public - private if public and private else None,
    )


def _pooled(results: Sequence[Result]) -> tuple[list[float], list[float]]:
    """The scores and the wins, with those of a challenge's instances joined into one for each repeat."""
    public = [result for result in results if not result.instance_of]
    instances = (result for result in results if result.instance_of)
    pools = split(instances, lambda result: (result.instance_of, result.repeat)).values()
    scores = [*(result.score for result in public), *(geomean(result.score for result in pool) for pool in pools)]
    wins = [*map(won, public), *(share(map(won, pool)) for pool in pools)]
    return present(scores), present(wins)


def _bootstrap(results: Sequence[Result]) -> dict[str, float]:
    """Resamples challenges, each with all of its repeats. Empty without repeats, or with only one challenge."""
    clusters = split((result for result in results if won(result) is not None), lambda result: result.family)
    if len(clusters) < 2 or all(len(cluster) == 1 for cluster in clusters.values()):
        return {}
    import numpy as np

    totals = []
    for _, cluster in sorted(clusters.items()):
        scores, victories = _pooled(cluster)
        totals.append([np.log(scores).sum(), len(scores), sum(victories), len(victories)])
    table, generator = np.array(totals), np.random.default_rng(0)
    batches = (generator.integers(len(table), size=(_BATCH, len(table))) for _ in range(RESAMPLES // _BATCH))
    logs, valid, wins, scored = np.concatenate([table[drawn].sum(axis=1) for drawn in batches]).T
    bounds = {}
    bounds["win_rate_low"], bounds["win_rate_high"] = np.percentile(wins / scored, [2.5, 97.5]).tolist()
    if np.count_nonzero(table[:, 1]) > 1:
        means = np.exp(logs[valid > 0] / valid[valid > 0])
        bounds["geomean_low"], bounds["geomean_high"] = np.percentile(means, [2.5, 97.5]).round(12).tolist()
    return bounds
