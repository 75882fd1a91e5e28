"""Choose probes from the designs that the deep check has tried."""

import math
import shutil
from collections.abc import Mapping

from ...schema.challenge import Challenge
from ...verifier.design import Design
from ..leaks import quoting
from ..recording import DRAWN, MIN_PROBES
from .survey import Survey, Tried


def choose_probes(survey: Survey) -> dict[str, Tried]:
    """The author's probes and, where the card has a space, a new draw in place of the last one."""
    verifier = survey.verifier
    redraw = bool(survey.card.space) and not survey.card.metric.graded
    kept = {
        name: survey.attempt(design) for name, design in verifier.probes.items() if not (redraw and DRAWN.match(name))
    }
    drawn = _draw(survey, taken={tried.merit for tried in kept.values()}) if redraw else []
    return kept | {f"drawn_{number:02}": tried for number, tried in enumerate(drawn, 1)}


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


def write_probes(challenge: Challenge, probes: Mapping[str, Design]) -> None:
    """Replace the drawn probes. The author's stay as they are."""
    directory = challenge.directory / "probes"
    for name in filter(DRAWN.match, challenge.inputs("probes")):
        shutil.rmtree(directory / name)
    for name in filter(DRAWN.match, probes):
        for deliverable, data in probes[name].files.items():
            path = directory / name / deliverable
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
