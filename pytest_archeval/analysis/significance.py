"""The chance that an unchanged agent would look as much worse as a new run does. Each test sees one kind of loss."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Self

from .aggregates import present

PERMUTATIONS = 4000
_BATCH = 500
LEAST_NOISE = 0.1
"""The least standard deviation of log scores that is assumed before a challenge's own repeats are seen."""
BORROWED_DEGREES = 6
"""How many degrees of freedom the noise of the whole run counts for, in the noise of one challenge."""

Logs = Sequence[float | None]
"""The logarithms of scores. None is a trial without a valid design."""


@dataclass(frozen=True)
class Pair:
    """The repeats of one challenge in one setting, in both runs."""

    name: str
    before: Logs
    after: Logs

    @property
    def loss(self) -> float | None:
        """The fall of the mean log score of the valid designs. None unless both runs have one."""
        before, after = present(self.before), present(self.after)
        return fmean(before) - fmean(after) if before and after else None

    @property
    def added_failure_rate(self) -> float:
        return self.after.count(None) / len(self.after) - self.before.count(None) / len(self.before)

    @property
    def squares(self) -> float:
        """The squared deviations of the valid designs from the mean of their own run, summed."""
        sides = [(logs, fmean(logs)) for logs in (present(self.before), present(self.after)) if logs]
        return sum((value - centre) ** 2 for logs, centre in sides for value in logs)

    @property
    def degrees(self) -> int:
        """The degrees of freedom of `squares`. 0 without repeats."""
        return sum(len(logs) - 1 for logs in (present(self.before), present(self.after)) if logs)

    def lowered(self, loss: float) -> Self:
        return type(self)(self.name, self.before, [None if value is None else value - loss for value in self.after])

    def repeated(self, times: int) -> Self:
        return type(self)(self.name, [*self.before] * times, [*self.after] * times)


def broad_loss_p(pairs: Sequence[Pair]) -> float:
    """A permutation test of aligned ranks (Hodges and Lehmann). It sees a small loss that many challenges share."""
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


def added_failures_p(pairs: Sequence[Pair]) -> float:
    """Exact: the chance that so many of the failures fall to the new run, if each pair's are dealt out at random."""
    import numpy as np

    chances = np.ones(1)
    for pair in pairs:
        failures = pair.before.count(None) + pair.after.count(None)
        others = len(pair.before) + len(pair.after) - failures
        deals = math.comb(failures + others, len(pair.after))
        possible = range(min(failures, len(pair.after)) + 1)
        ways = [math.comb(failures, count) * math.comb(others, len(pair.after) - count) for count in possible]
        chances = np.convolve(chances, [each / deals for each in ways])
    return min(1.0, float(chances[sum(pair.after.count(None) for pair in pairs) :].sum()))


def collapse_p(pairs: Sequence[Pair]) -> float:
    """It sees a large loss on a single challenge, of score or of validity, and allows for there being many."""
    chances = [*_score_collapses(pairs), *_validity_collapses(pairs)]
    return min(1.0, len(pairs) * min(chances))


def _score_collapses(pairs: Sequence[Pair]) -> list[float]:
    """A moderated t-test of each pair with repeats. A few repeats say little about noise, so it borrows the run's."""
    from scipy.special import stdtr

    run_variance = sum(pair.squares for pair in pairs) / max(1, sum(pair.degrees for pair in pairs))
    borrowed_squares = BORROWED_DEGREES * max(run_variance, LEAST_NOISE**2)
    chances = []
    for pair in pairs:
        if pair.degrees and pair.loss is not None:
            degrees = pair.degrees + BORROWED_DEGREES
            variance = (pair.squares + borrowed_squares) / degrees
            error = math.sqrt(variance / len(present(pair.before)) + variance / len(present(pair.after)))
            chances.append(float(stdtr(degrees, -pair.loss / error)))
    return chances


def _validity_collapses(pairs: Sequence[Pair]) -> list[float]:
    """Three failures after three valid designs prove little alone, but much if the agent hardly fails elsewhere."""
    trials = [value for pair in pairs for value in (*pair.before, *pair.after)]
    chances = []
    for pair in pairs:
        chances.append(added_failures_p([pair]))
        if None not in pair.before and not present(pair.after):
            failures_elsewhere = trials.count(None) - len(pair.after)
            trials_elsewhere = len(trials) - len(pair.before) - len(pair.after)
            rate = (failures_elsewhere + 1) / (trials_elsewhere + 2)
            chances.append((1 - rate) ** len(pair.before) * rate ** len(pair.after))
    return chances


def _aligned(logs: Logs) -> list[float]:
    """Log scores less their median. A failure is a loss: half the lower of the baseline and the worst design."""
    failure = min([0.0, *present(logs)]) - math.log(2)
    filled = [failure if value is None else value for value in logs]
    centre = median(filled)
    return [value - centre for value in filled]
