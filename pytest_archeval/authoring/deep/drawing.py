"""Draw probes from the designs that the deep check has tried."""

import math

from ...verifier.design import Design
from ..leaks import quoting
from ..probes import can_draw, drawn_name, is_drawn
from .survey import Survey, Tried

MIN_PROBES = 12


def choose_probes(survey: Survey) -> dict[str, Tried]:
    """The author's probes and, where the card has a space, a new draw in place of the last one."""
    probes = survey.verifier.probes
    if not can_draw(survey.verifier):
        return {name: survey.attempt(design) for name, design in probes.items()}
    own = {name: survey.attempt(design) for name, design in probes.items() if not is_drawn(name)}
    drawn = _draw(survey, taken={tried.merit for tried in own.values()})
    return own | {drawn_name(number): tried for number, tried in enumerate(drawn, 1)}


def _draw(survey: Survey, taken: set[float]) -> list[Tried]:
    """At even steps of the score's logarithm, from as far below the baseline as the reference is above it.

    Far poorer designs would be easy to rank, and would say nothing of how designs that matter are ranked.
    """
    # An agent knows the starter, and may guess that a model is shown the baseline and the reference.
    starter = survey.attempt(Design.read(survey.verifier.tree / "starter", survey.card))
    known = taken | {starter.merit, 1.0, survey.reference.merit}
    by_score = {tried.merit: tried for tried in reversed(survey.valid) if tried.merit not in known}
    first = survey.card.deliverables[0]
    scores = sorted(
        score for score, tried in by_score.items() if not quoting(survey.verifier, tried.design.files[first])
    )
    if len(scores) <= MIN_PROBES:
        return [by_score[score] for score in scores]
    low = math.log(max(scores[0], 1 / survey.reference.merit))
    high = math.log(min(scores[-1], survey.reference.merit))
    chosen = []
    for step in range(MIN_PROBES):
        target = high - (high - low) * step / (MIN_PROBES - 1)
        distances = {score: abs(math.log(score) - target) for score in scores if score not in chosen}
        chosen.append(min(distances, key=distances.__getitem__))
    return [by_score[score] for score in sorted(chosen)]
