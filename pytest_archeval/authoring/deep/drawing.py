"""Draw probes from the designs that the deep check has tried."""

import itertools
import math
from collections.abc import Iterator, Sequence

from ...verifier.design import Design
from ...verifier.scoring import kendall_tau
from ..leaks import quoting
from ..probes import can_draw, drawn_name, is_drawn
from .survey import Survey, Tried

MIN_PROBES = 12
REACHES = (4, 8, 16, 32)
"""In each round of exchanges: among how many designs, the nearest in score, a probe is chosen."""
WEAK_SHORTCUT = 0.5
"""A τ that is safely below what a model needs in order to pass."""


def choose_probes(survey: Survey) -> dict[str, Tried]:
    """The author's probes and, where the card has a space, a new draw in place of the last one."""
    probes = survey.verifier.probes
    if not can_draw(survey.verifier):
        return {name: survey.attempt(design) for name, design in probes.items()}
    own = {name: survey.attempt(design) for name, design in probes.items() if not is_drawn(name)}
    drawn = _draw(survey, taken={tried.merit for tried in own.values()})
    return own | {drawn_name(number): tried for number, tried in enumerate(drawn, 1)}


def best_shortcut(survey: Survey, probes: Sequence[Tried]) -> tuple[float, str]:
    """How well a model ranks the probes if it only prints one knob or one constrained metric: |τ|, and which."""
    return max(_shortcuts(survey, probes), default=(0, ""))


def _draw(survey: Survey, taken: set[float]) -> list[Tried]:
    """At even steps of the score's logarithm, from as far below the baseline as the reference is above it.

    Far poorer designs would be easy to rank, and would say nothing of how designs that matter are ranked.
    """
    candidates = _candidates(survey, taken)
    by_score = {tried.merit: tried for tried in candidates}
    if len(by_score) <= MIN_PROBES:
        return [by_score[score] for score in sorted(by_score)]
    low = math.log(max(min(by_score), 1 / survey.reference.merit))
    high = math.log(min(max(by_score), survey.reference.merit))
    step = (high - low) / (MIN_PROBES - 1)
    chosen: list[Tried] = []
    alternatives = []
    for index in range(MIN_PROBES):
        nearest = _by_distance(candidates, high - index * step)
        chosen.append(next(tried for tried in nearest if _is_apart(tried, chosen)))
        alternatives.append(nearest)
    # Near ties would make the probes hard to rank for a good model too.
    chosen = _without_shortcuts(survey, chosen, alternatives, log_gap=step / 4)
    return sorted(chosen, key=lambda tried: tried.merit)


def _candidates(survey: Survey, taken: set[float]) -> list[Tried]:
    """An agent knows the starter and what its files quote, and may guess at the baseline and the reference."""
    starter = survey.attempt(Design.read(survey.verifier.tree / "starter", survey.card))
    known = taken | {starter.merit, 1.0, survey.reference.merit}
    first = survey.card.deliverables[0]
    unknown = [tried for tried in survey.valid if tried.merit not in known]
    return [tried for tried in unknown if not quoting(survey.verifier, tried.design.files[first])]


def _by_distance(candidates: Sequence[Tried], log_score: float) -> list[Tried]:
    return sorted(candidates, key=lambda tried: abs(math.log(tried.merit) - log_score))


def _is_apart(tried: Tried, others: Sequence[Tried], log_gap: float = 0) -> bool:
    return all(abs(math.log(tried.merit / other.merit)) > log_gap for other in others)


def _without_shortcuts(survey: Survey, chosen: list[Tried], nearest: list[list[Tried]], log_gap: float) -> list[Tried]:
    """Exchange probes for others, of scores as similar as will do, to make the strong shortcuts weaker."""

    def strength(probes: Sequence[Tried]) -> float:
        # `sum` rounds differently from Python 3.12 on, which would break ties differently.
        return math.fsum(max(0, tau - WEAK_SHORTCUT) ** 2 for tau, _ in _shortcuts(survey, probes))

    # The poorest and the best stay, so that the range does.
    for reach, place in itertools.product(REACHES, range(1, len(chosen) - 1)):
        if not strength(chosen):
            break
        before, after = chosen[:place], chosen[place + 1 :]
        others = [tried for tried in nearest[place][:reach] if _is_apart(tried, before + after, log_gap)]
        exchanges = [[*before, tried, *after] for tried in others]
        chosen = min([chosen, *exchanges], key=strength)
    return chosen


def _shortcuts(survey: Survey, probes: Sequence[Tried]) -> Iterator[tuple[float, str]]:
    scores = [tried.merit for tried in probes]
    figures = [tried.evaluation.metrics | dict(survey.values(tried.design) or {}) for tried in probes]
    constrained = [rule.metric for rule in survey.card.constraints if rule.metric != survey.card.metric.name]
    for name in [*survey.card.space, *constrained]:
        column = [each.get(name) for each in figures]
        numbers = [value for value in column if isinstance(value, int | float)]
        if len(numbers) == len(column):
            tau, _ = kendall_tau(list(zip(numbers, scores, strict=True)))
            yield abs(tau or 0), name
