"""Compare a run with an earlier one, and find the regressions that the data supports.

The test is a permutation test of aligned ranks (Hodges and Lehmann). If the agent is unchanged, its old and new trials
of one challenge and setting are interchangeable, whatever the shape of its noise and however often it fails.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from ..schema.documents import abridge
from ..schema.result import Result
from ..schema.setting import Setting
from ..schema.verdict import Record
from .aggregates import geomean, split
from .runs import fingerprint_conflicts

ALPHA = 0.025
"""The chance of a false alarm in the tests of whole agents, shared among them."""
ALPHA_OF_SETTINGS = 0.015
"""The same for the further tests of single settings."""
ALPHA_ALONE = 0.035
"""In place of both, for an agent that ran in one setting."""
RELEVANT_DROP = 0.2
PERMUTATIONS = 4000
_BATCH = 500

Finding = Literal["regression", "no regression", "too small to tell"]
Scores = Sequence[float | None]
"""Scores, or on a pass-or-fail card rewards. None is a hard failure."""


@dataclass(frozen=True)
class Pair:
    """The repeats of one challenge in one setting, in both runs."""

    setting: Setting
    before: Scores
    after: Scores

    @property
    def ratio(self) -> float | None:
        before, after = geomean(filter(None, self.before)), geomean(filter(None, self.after))
        return after / before if before and after else None


class Comparison(Record):
    agent: str
    against: str
    settings: list[Setting]
    pairs: int
    ratio: float | None
    """New ÷ old, as a geomean over the pairs with valid designs on both sides."""
    hard_failures_before: int
    hard_failures: int
    p: float
    alpha: float
    finding: Finding
    blind: bool
    """Whether the agent has so few trials, in all settings together, that no result at all would be significant."""


def compare(before: Sequence[Result], after: Sequence[Result]) -> tuple[list[Comparison], list[str], list[str]]:
    """The comparisons, why the runs cannot be compared in full, and notes."""
    old, new = (split(results, lambda result: result.agent) for results in (before, after))
    comparisons: list[Comparison] = []
    faults, notes = [], []
    for agent, results in sorted(new.items()):
        rivals = [agent] if agent in old else [name for name in old if old[name][0].contestant] or list(old)
        if len(rivals) != 1:
            faults.append(
                f"the earlier run has no agent {agent}, and no single other: {', '.join(old) or 'it is empty'}"
            )
            continue
        earlier, later = (split(each, lambda r: (r.challenge, r.setting)) for each in (old[rivals[0]], results))
        shared = sorted(earlier.keys() & later.keys())
        faults += _faults([r for key in shared for r in earlier[key]], [r for key in shared for r in later[key]])
        for side, unpaired in (("earlier", earlier.keys() - later.keys()), ("new", later.keys() - earlier.keys())):
            if names := [f"{challenge} {setting}" for challenge, setting in sorted(unpaired)]:
                notes.append(f"{agent}: not compared, because only the {side} run has them: {abridge(names)}")
        pairs = [
            Pair(key[1], _scores(earlier[key]), _scores(later[key]))
            for key in shared
            if len({r.fingerprint for r in earlier[key] + later[key] if r.outcome.scored}) == 1
        ]
        if pairs := [pair for pair in pairs if pair.before and pair.after]:
            comparisons += _tests(agent, rivals[0], pairs, len(new))
        else:
            faults.append(f"{agent}: the runs have no comparable challenge in any setting")
    return comparisons, list(dict.fromkeys(faults)), notes


def p_value(pairs: Sequence[Pair]) -> float:
    """The chance that an unchanged agent would look this much worse."""
    import numpy as np

    aligned = [_aligned([*pair.before, *pair.after]) for pair in pairs]
    values = np.concatenate(aligned).round(9)
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    strata = np.split(ranks, np.cumsum([len(each) for each in aligned])[:-1])
    generator = np.random.default_rng(0)
    observed, shuffled = 0, np.zeros(PERMUTATIONS, dtype=np.int64)
    for pair, stratum in zip(pairs, strata, strict=True):
        old = len(pair.before)
        observed += stratum[old:].sum()
        for batch in np.split(shuffled, PERMUTATIONS // _BATCH if len(stratum) > _BATCH else 1):
            batch += generator.permuted(np.tile(stratum, (len(batch), 1)), axis=1)[:, old:].sum(axis=1)
    return float(1 + np.count_nonzero(shuffled <= observed)) / (1 + PERMUTATIONS)


def _scores(results: Sequence[Result]) -> Scores:
    return [(r.score or r.reward) if r.outcome.valid else None for r in results if r.outcome.scored]


def _aligned(scores: Scores) -> list[float]:
    """Log scores less their median. A hard failure is a loss: half the lower of the baseline and the worst design."""
    failure = min([1.0, *filter(None, scores)]) / 2
    logs = [math.log(score or failure) for score in scores]
    centre = median(logs)
    return [value - centre for value in logs]


def _tests(agent: str, against: str, pairs: Sequence[Pair], agents: int) -> Iterator[Comparison]:
    """All settings together and, if there are several, each alone."""
    settings = split(pairs, lambda pair: pair.setting)
    overall = (ALPHA if len(settings) > 1 else ALPHA_ALONE) / agents
    families = [(pairs, overall)]
    if len(settings) > 1:
        families += [(each, ALPHA_OF_SETTINGS / agents / len(settings)) for _, each in sorted(settings.items())]
    blind = math.prod(1 / math.comb(len(p.before) + len(p.after), len(p.after)) for p in pairs) > overall
    for family, alpha in families:
        p = p_value(family)
        failed_before = sum(pair.before.count(None) / len(pair.before) for pair in family)
        failed = sum(pair.after.count(None) / len(pair.after) for pair in family)
        clear = p > alpha and round(failed - failed_before, 9) <= 0 and _telling(family, alpha)
        yield Comparison(
            agent=agent,
            against=against,
            settings=sorted({pair.setting for pair in family}),
            pairs=len(family),
            ratio=geomean(pair.ratio for pair in family),
            hard_failures_before=sum(pair.before.count(None) for pair in family),
            hard_failures=sum(pair.after.count(None) for pair in family),
            p=p,
            alpha=alpha,
            blind=blind,
            finding="regression" if p <= alpha else "no regression" if clear else "too small to tell",
        )


def _telling(pairs: Sequence[Pair], alpha: float) -> bool:
    """Whether these trials would show a regression if the new scores were lower by the relevant drop."""
    factor = (1 - RELEVANT_DROP) / max(1, geomean(pair.ratio for pair in pairs) or 1)
    lowered = [Pair(pair.setting, pair.before, [score and score * factor for score in pair.after]) for pair in pairs]
    return p_value(lowered) <= alpha


def _faults(before: Sequence[Result], after: Sequence[Result]) -> list[str]:
    faults = fingerprint_conflicts([*before, *after])
    if unscored := [result.id for result in before if not result.outcome.scored]:
        faults.append(f"the earlier run has errors or skips, so resume it first: {abridge(unscored)}")
    return faults
