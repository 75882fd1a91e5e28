"""Compare a run with an earlier one. It fails if the data shows a loss, or looks much worse and cannot rule one out."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean, median
from typing import Literal

from ..schema.documents import abridge
from ..schema.result import Result
from ..schema.setting import Setting
from ..schema.verdict import Record, Verdict
from .aggregates import mean, present, split
from .attainment import attainments, mean_attainment
from .comparability import acceptances, identities, refusals, task_changes, with_one_reference
from .outcomes import fails_holdout
from .significance import Pair, added_failures_p, broad_loss_p, collapse_p

ALPHA = 0.03
"""The chance of a false alarm that all tests of all agents share."""
SHARE_OF_SETTINGS = 0.4
"""The part of it that goes to the tests of single settings, for an agent that ran in several."""
TESTS = {broad_loss_p: 0.6, collapse_p: 0.25, added_failures_p: 0.15}
"""With the share of each."""
CONVINCING = 0.05
"""A run that looks much worse fails in any case. It is called a regression if a test's p is this low."""
RELEVANT_DROP = 0.2
RELEVANT_POINTS = 0.25
"""The same for the two figures whose scale is 0 to 1: attainment, and the share of valid designs."""
HALVED, COLLAPSED = math.log(2), math.log(5)
BAD_LUCK = 0.01
"""How often noise alone may make one challenge without repeats look much worse."""
LEAST_REWARD = 0.01
"""Stands for a reward of 0, which has no logarithm."""
_ROUNDING = 1e-9

Finding = Literal["regression", "inconclusive", "no regression", "too small to tell"]
Trials = tuple[Sequence[Result], Sequence[Result]]
"""The scored trials of one challenge in one setting, in the earlier run and in the new one."""


class Comparison(Record):
    agent: str
    against: str
    settings: list[Setting]
    pairs: int
    missing_pairs: int = 0
    """Those of these settings that only the earlier run has."""
    attainment_before: float | None = None
    attainment: float | None = None
    ratio: float | None
    """New ÷ old, as a geomean over the pairs with valid designs on both sides."""
    hard_failures_before: int
    hard_failures: int
    holdout_failures_before: int = 0
    holdout_failures: int = 0
    worst: list[str] = []
    """The pairs that lost most, if they lost a fifth or more."""
    p: float
    alpha: float
    finding: Finding
    repeats_needed: int | None = None
    """For an inconclusive finding: with so many in both runs, a loss of this size would be a regression."""

    @property
    def passed(self) -> bool:
        return self.finding not in ("regression", "inconclusive")


@dataclass
class Compared:
    comparisons: list[Comparison] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    """Why the runs cannot be compared in full."""
    notes: list[str] = field(default_factory=list)


def compare(before: Sequence[Result], after: Sequence[Result], accepted: Collection[str] = ()) -> Compared:
    both = with_one_reference([*before, *after])
    old = split(both[: len(before)], lambda result: result.agent)
    new = split(both[len(before) :], lambda result: result.agent)
    found = Compared()
    for agent, results in sorted(new.items()):
        rivals = [agent] if agent in old else [name for name in old if old[name][0].contestant] or list(old)
        if len(rivals) == 1:
            _compare_agent(old[rivals[0]], results, accepted, ALPHA / len(new), found)
        else:
            names = ", ".join(old) or "it is empty"
            found.obstacles.append(f"the earlier run has no agent {agent}, and no single other: {names}")
    return found


def _compare_agent(
    before: Sequence[Result], after: Sequence[Result], accepted: Collection[str], alpha: float, found: Compared
) -> None:
    """Adds a comparison of all settings together and, if there are several, one of each alone."""
    agent = after[0].agent
    earlier, later = (split(each, lambda result: (result.challenge, result.setting)) for each in (before, after))
    missing = earlier.keys() - later.keys()
    for side, keys in (("earlier", missing), ("new", later.keys() - earlier.keys())):
        if keys:
            names = abridge([f"{challenge} {setting}" for challenge, setting in sorted(keys)])
            found.notes.append(f"{agent}: not compared, because only the {side} run has them: {names}")
    found.notes += _agent_news(before, after)

    shared = [(earlier[key], later[key]) for key in sorted(earlier.keys() & later.keys())]
    changes = list(task_changes([result for old, new in shared for result in (*old, *new)]))
    found.obstacles += refusals(changes, accepted)
    found.notes += acceptances(changes, accepted)
    unscored = [result.id for old, _ in shared for result in old if not result.outcome.scored]
    if unscored:
        found.obstacles.append(f"the earlier run has errors or skips, so resume it first: {abridge(unscored)}")

    scored = [(_scored(old), _scored(new)) for old, new in shared]
    comparable = [(old, new) for old, new in scored if old and new and _same_task([*old, *new], accepted)]
    settings = split(comparable, lambda trials: trials[0][0].setting)
    if not settings:
        found.obstacles.append(f"{agent}: the runs have no comparable challenge in any setting")
        return
    several = len(settings) > 1
    found.comparisons.append(_comparison(comparable, len(missing), alpha * (1 - SHARE_OF_SETTINGS * several)))
    for setting in sorted(settings) if several else ():
        absent = sum(key[1] == setting for key in missing)
        found.comparisons.append(_comparison(settings[setting], absent, alpha * SHARE_OF_SETTINGS / len(settings)))


def _agent_news(before: Sequence[Result], after: Sequence[Result]) -> Iterator[str]:
    """Between two runs the agent is meant to change, so this is no obstacle."""
    for (old, *_), (new, *_) in zip(identities(before).values(), identities(after).values(), strict=False):
        if old != new:
            yield f"{after[0].agent}: changed since the earlier run: {abridge(old.differences(new))}"


def _scored(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.outcome.scored]


def _same_task(results: Sequence[Result], accepted: Collection[str]) -> bool:
    return not any(refusals(list(task_changes(results)), accepted))


def _comparison(trials: Sequence[Trials], missing: int, alpha: float) -> Comparison:
    pairs = [_pair(old, new) for old, new in trials]
    before = [result for old, _ in trials for result in old]
    after = [result for _, new in trials for result in new]
    attained = [[mean_attainment(attainments(side)) for side in sides] for sides in trials]
    lost_attainment = [old - new for old, new in attained if old is not None and new is not None]
    loss = mean(pair.loss for pair in pairs)

    chances = {test: test(pairs) for test in TESTS}
    decisive = min(TESTS, key=lambda test: chances[test] / TESTS[test])
    p, limit = chances[decisive], alpha * TESTS[decisive]
    finding: Finding = "regression"
    if p > limit and _looks_much_worse(pairs, lost_attainment):
        p, limit = min(chances.values()), CONVINCING
        finding = "regression" if p <= limit else "inconclusive"
    elif p > limit:
        finding = "no regression" if _would_tell(pairs, alpha) else "too small to tell"

    return Comparison(
        agent=after[0].agent,
        against=before[0].agent,
        settings=sorted({result.setting for result in after}),
        pairs=len(pairs),
        missing_pairs=missing,
        attainment_before=mean(old for old, _ in attained),
        attainment=mean(new for _, new in attained),
        ratio=None if loss is None else round(math.exp(-loss), 12),
        hard_failures_before=sum(result.outcome.hard_failure for result in before),
        hard_failures=sum(result.outcome.hard_failure for result in after),
        holdout_failures_before=sum(map(fails_holdout, before)),
        holdout_failures=sum(map(fails_holdout, after)),
        worst=_worst(pairs),
        p=p,
        alpha=limit,
        finding=finding,
        repeats_needed=_repeats_needed(pairs) if finding == "inconclusive" else None,
    )


def _pair(old: Sequence[Result], new: Sequence[Result]) -> Pair:
    return Pair(f"{new[0].challenge} {new[0].setting}", list(map(_log_score, old)), list(map(_log_score, new)))


def _log_score(result: Result) -> float | None:
    """The lower of the score on the workloads and on the hold-out, so that a loss on either counts."""
    verdicts: list[Result | Verdict] = [result, result.holdout] if result.holdout else [result]
    if not all(verdict.outcome.valid for verdict in verdicts):
        return None
    return math.log(min(verdict.score or max(verdict.reward or 0, LEAST_REWARD) for verdict in verdicts))


def _looks_much_worse(pairs: Sequence[Pair], lost_attainment: Sequence[float]) -> bool:
    """By the size of the loss alone, whether or not there are trials enough to prove it."""
    lost_validity = max(fmean(pair.added_failure_rate for pair in pairs), fmean(map(_lost_every_design, pairs)))
    return (
        lost_validity >= RELEVANT_POINTS - _ROUNDING or _attains_much_less(lost_attainment) or _scores_much_less(pairs)
    )


def _lost_every_design(pair: Pair) -> int:
    """1 if only the earlier run has a valid design, and -1 if only the new one does. Fewer tries prove nothing."""
    if len(pair.after) < len(pair.before):
        return 0
    return bool(present(pair.before)) - bool(present(pair.after))


def _attains_much_less(losses: Sequence[float]) -> bool:
    """Where the reference is near the baseline, a little noise moves attainment far. But noise also brings gains."""
    lost, gained = sum(loss for loss in losses if loss > 0), sum(-loss for loss in losses if loss < 0)
    return (mean(losses) or 0) >= RELEVANT_POINTS - _ROUNDING and gained <= lost / 10


def _scores_much_less(pairs: Sequence[Pair]) -> bool:
    losses = present(pair.loss for pair in pairs)
    if not losses:
        return False
    if _is_relevant(fmean(losses)) or max(losses) >= COLLAPSED - _ROUNDING:
        return True
    # Without repeats, only the other challenges tell how far a score moves by chance. The more there are, the further
    # the unluckiest falls.
    centre = median(losses)
    spread = median(abs(loss - centre) for loss in losses) / NormalDist().inv_cdf(0.75)
    by_chance = spread * NormalDist().inv_cdf(1 - BAD_LUCK / len(losses))
    unrepeated = present(pair.loss for pair in pairs if not pair.degrees)
    return max(unrepeated, default=0) >= max(HALVED, by_chance) - _ROUNDING


def _is_relevant(loss: float) -> bool:
    return loss >= -math.log(1 - RELEVANT_DROP) - _ROUNDING


def _would_tell(pairs: Sequence[Pair], alpha: float) -> bool:
    """Whether failures did not rise, and these trials would show a regression if scores fell by the relevant drop."""
    if fmean(pair.added_failure_rate for pair in pairs) > _ROUNDING:
        return False
    gain = max(0, -(mean(pair.loss for pair in pairs) or 0))
    lowered = [pair.lowered(gain - math.log(1 - RELEVANT_DROP)) for pair in pairs]
    return broad_loss_p(lowered) <= alpha * TESTS[broad_loss_p]


def _repeats_needed(pairs: Sequence[Pair]) -> int | None:
    """None if ten times as many would not do."""
    repeats = max(len(pair.after) for pair in pairs)
    for times in range(2, 11):
        more = [pair.repeated(times) for pair in pairs]
        if any(test(more) <= ALPHA * share for test, share in TESTS.items()):
            return repeats * times
    return None


def _worst(pairs: Sequence[Pair]) -> list[str]:
    failing = [f"{pair.name} has no valid design" for pair in pairs if present(pair.before) and not present(pair.after)]
    losses = sorted(((pair.loss or 0, pair.name) for pair in pairs), key=lambda each: -each[0])
    return [*failing, *(f"{name} ×{math.exp(-loss):.2g}" for loss, name in losses if _is_relevant(loss))][:5]
