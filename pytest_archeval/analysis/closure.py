"""The closure figures of CLOSER-Bench: pure functions of the trials whose cards have a reward or an acceptance rule."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from ..schema.card import VERIFIER
from ..schema.ledger import Ledger, LedgerStep
from ..schema.result import Result
from ..schema.verdict import Record
from .aggregates import mean, median, present, share


class TrialClosure(Record):
    """A figure that does not apply, or whose event never came, is None."""

    reward: float | None
    """Of the final design, and 0 without a valid one."""
    accepted: bool | None
    reward_auc: float | None
    """The area under the best reward so far, over the whole budget."""
    seconds_to_feasible: float | None
    seconds_to_threshold: float | None
    rollbacks: int
    precise_rollbacks: int
    """Those that answered a setback, and led straight to the best verdict so far."""
    public_private_gap: float | None
    """The final design's reward less its reward on the hold-out inputs."""
    calls: dict[str, int]


class StageGap(Record):
    challenge: str
    partner: str
    gap: float
    """The partner's mean reward less the challenge's."""


class Closure(Record):
    """Of one agent in one setting. Means count hard failures as 0; medians are over the trials that got there."""

    trials: int
    pass_fail_trials: int
    """Those on cards of kind `pass` or `fraction`, which are in no geomean."""
    pass_rate: float | None
    """The share of those that were accepted."""
    acceptance_rate: float | None
    """The same over all cards with an acceptance rule."""
    mean_reward: float | None
    mean_auc: float | None
    feasible: int
    median_seconds_to_feasible: float | None
    median_seconds_to_threshold: float | None
    rollbacks: int
    rollback_precision: float | None
    mean_public_private_gap: float | None
    calls: dict[str, int]
    stage_gaps: list[StageGap]


def is_graded(result: Result) -> bool:
    """Whether the trial is on a card of kind `pass` or `fraction`, and so can be neither a win nor a loss."""
    return bool(result.metric and result.metric.graded)


def trial_closure(result: Result) -> TrialClosure | None:
    ledger = result.ledger
    if not ledger:
        return None
    verdicts = [step for step in ledger.steps if step.tool == VERIFIER]
    rollbacks = [_is_precise(ledger.steps, at) for at, step in enumerate(ledger.steps) if step.rollback]
    private = result.holdout.reward if result.holdout else None
    return TrialClosure(
        reward=(result.reward or 0) if ledger.rewarded else None,
        accepted=bool(result.accepted) if ledger.has_acceptance else None,
        reward_auc=area_under_best(ledger.steps) if ledger.rewarded else None,
        seconds_to_feasible=next((step.time for step in verdicts if step.succeeded), None),
        seconds_to_threshold=next((step.time for step in verdicts if step.accepted), None),
        rollbacks=len(rollbacks),
        precise_rollbacks=sum(rollbacks),
        public_private_gap=None if private is None else (result.reward or 0) - private,
        calls=_calls([ledger]),
    )


def closure(results: Iterable[Result]) -> Closure | None:
    """Of the results of one agent in one setting. None if no scored trial has a ledger."""
    found = [(result, trial_closure(result)) for result in results]
    trials = [(result, figures) for result, figures in found if figures]
    if not trials:
        return None
    each = [figures for _, figures in trials]
    graded = [figures.accepted for result, figures in trials if is_graded(result)]
    feasible = present(figures.seconds_to_feasible for figures in each)
    rollbacks = sum(figures.rollbacks for figures in each)
    return Closure(
        trials=len(each),
        pass_fail_trials=len(graded),
        pass_rate=share(graded),
        acceptance_rate=share(figures.accepted for figures in each),
        mean_reward=mean(figures.reward for figures in each),
        mean_auc=mean(figures.reward_auc for figures in each),
        feasible=len(feasible),
        median_seconds_to_feasible=median(feasible),
        median_seconds_to_threshold=median(figures.seconds_to_threshold for figures in each),
        rollbacks=rollbacks,
        rollback_precision=sum(figures.precise_rollbacks for figures in each) / rollbacks if rollbacks else None,
        mean_public_private_gap=mean(figures.public_private_gap for figures in each),
        calls=_calls(result.ledger for result, _ in trials if result.ledger),
        stage_gaps=_stage_gaps(trials),
    )


def area_under_best(steps: Sequence[LedgerStep]) -> float:
    """A reward counts from the start of the step that earned it, and the last one for all the budget that is left."""
    unspent = max(0, 1 - sum(step.cost for step in steps))
    last = (steps[-1].best_reward or 0) if steps else 0
    return round(sum(step.cost * (step.best_reward or 0) for step in steps) + unspent * last, 12)


def _is_precise(steps: Sequence[LedgerStep], at: int) -> bool:
    """Of several variants before a verdict only the last can be, and a first verdict improves on nothing."""
    earlier = steps[:at]
    had_setback = any(step.tool == VERIFIER for step in earlier) or any(not step.succeeded for step in earlier[-1:])
    for offset, step in enumerate(steps[at:]):
        if offset and step.rollback:
            return False
        if step.tool == VERIFIER:
            return had_setback and step.improved
    return False


def _calls(ledgers: Iterable[Ledger]) -> dict[str, int]:
    counts: dict[str, int] = defaultdict(int)
    for ledger in ledgers:
        for tool in ledger.caps:
            counts[tool] += sum(step.tool == tool for step in ledger.steps)
    return dict(sorted(counts.items()))


def _stage_gaps(trials: Sequence[tuple[Result, TrialClosure]]) -> list[StageGap]:
    rewards = defaultdict(list)
    for result, figures in trials:
        if figures.reward is not None:
            rewards[result.challenge].append(figures.reward)
    pairs = {(result.challenge, other) for result, _ in trials if result.ledger for other in result.ledger.paired_with}
    return [
        StageGap(challenge=name, partner=partner, gap=fmean(rewards[partner]) - fmean(rewards[name]))
        for name, partner in sorted(pairs)
        if name in rewards and partner in rewards
    ]
