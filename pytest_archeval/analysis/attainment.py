"""The headline figure: the share of the best known gain that an agent reaches, its interval, and who is ahead."""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from ..schema.result import MAX_ATTAINMENT, Result, attainment
from ..schema.verdict import Record
from .aggregates import split
from .closure import is_graded

CONFIDENCE = 0.95
_ROUNDING = 1e-9


class Played(NamedTuple):
    challenge: str
    family: str
    """The challenge of which it is an instance, or else itself."""


Attainments = Mapping[Played, Mapping[int, float]]
"""Of one agent in one setting: by challenge, and then by repeat."""


class Subset(Record):
    """An agent's attainment on some of its challenges."""

    challenges: int
    attainment: float


def lacks_reference(result: Result) -> bool:
    """Whether the trial shows that its challenge has no reference that beats the baseline, and so no attainment."""
    if not result.outcome.scored or is_graded(result):
        return False
    return (result.best_known or 0) <= 1


def attainments(results: Sequence[Result]) -> Attainments:
    """A trial that was not scored counts as 0, so that losing a hard challenge to an error never looks like a gain."""
    return {
        _played(repeats[0]): {result.repeat: result.attainment or 0.0 for result in repeats}
        for repeats in split(results, lambda result: result.challenge).values()
        if not any(map(lacks_reference, repeats))
    }


def mean_attainment(found: Attainments) -> float | None:
    return round(fmean(_family_means(found)), 12) if found else None


def on_challenges(found: Attainments, challenges: Collection[str]) -> Attainments:
    return {played: found[played] for played in sorted(played for played in found if played.challenge in challenges)}


def subset(found: Attainments, challenges: Collection[str]) -> Subset | None:
    part = on_challenges(found, challenges)
    value = mean_attainment(part)
    return None if value is None else Subset(challenges=len({played.family for played in part}), attainment=value)


def search_attainments(results: Sequence[Result]) -> Attainments:
    """What `search` attains on each challenge whose recorded baseline says so."""
    recorded = {result.challenge: result for result in results if result.search_score}
    known = {_played(result): attainment(result.search_score, result.best_known) for result in recorded.values()}
    return {played: {1: value} for played, value in known.items() if value is not None}


def interval(found: Attainments) -> tuple[float, float] | None:
    """None for a single trial."""
    bounds = _student_interval(_samples(found))
    return bounds and (round(max(bounds[0], 0), 12), round(min(bounds[1], MAX_ATTAINMENT), 12))


def is_ahead(one: Attainments, other: Attainments) -> bool:
    """Whether a paired t-test shows that the first attains more. Both must hold the same challenges."""
    if len(one) == 1:
        ((played, mine),), (theirs,) = one.items(), other.values()
        differences = {played: {repeat: mine[repeat] - theirs[repeat] for repeat in mine if repeat in theirs}}
    else:
        differences = {played: {1: fmean(one[played].values()) - fmean(other[played].values())} for played in one}
    bounds = _student_interval(_samples(differences))
    return bounds is not None and bounds[0] > _ROUNDING


def ranks(agents: Mapping[str, Attainments]) -> dict[str, int]:
    """A new rank begins only where every agent above is shown to be ahead of every agent below."""
    order = sorted(agents, key=lambda name: mean_attainment(agents[name]) or 0, reverse=True)
    ahead = {(one, other) for one in order for other in order if is_ahead(agents[one], agents[other])}
    found, rank = {}, 1
    for place, name in enumerate(order):
        if all((above, below) in ahead for above in order[:place] for below in order[place:]):
            rank = place + 1
        found[name] = rank
    return found


def _played(result: Result) -> Played:
    return Played(result.challenge, result.family)


def _family_means(found: Attainments) -> list[float]:
    families = split(found, lambda played: played.family).values()
    return [fmean(fmean(found[played].values()) for played in instances) for instances in families]


def _samples(found: Attainments) -> list[float]:
    """The instances and repeats of a challenge resemble each other, so they count as one unless there is no other."""
    if len({played.family for played in found}) > 1:
        return _family_means(found)
    if len(found) > 1:
        return [fmean(repeats.values()) for repeats in found.values()]
    return [value for repeats in found.values() for value in repeats.values()]


def _student_interval(samples: Sequence[float]) -> tuple[float, float] | None:
    if len(samples) < 2:
        return None
    from scipy.special import stdtrit

    margin = float(stdtrit(len(samples) - 1, (1 + CONFIDENCE) / 2)) * stdev(samples) / math.sqrt(len(samples))
    return fmean(samples) - margin, fmean(samples) + margin
