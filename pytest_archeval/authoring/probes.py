"""A challenge's `probes/`: the author's own, and those that the deep check draws."""

import re
import shutil
from collections.abc import Iterator, Mapping

from ..schema.predictions import MIN_CANDIDATES
from ..verifier.design import Design
from ..verifier.verifier import Verifier

DRAW = "`archeval check --deep --record`"


def is_drawn(name: str) -> bool:
    return bool(re.fullmatch(r"drawn_\d+", name))


def drawn_name(number: int) -> str:
    return f"drawn_{number:02}"


def can_draw(verifier: Verifier) -> bool:
    return bool(verifier.card.space) and not verifier.card.metric.graded


def probe_problems(verifier: Verifier, redrawing: bool) -> Iterator[str]:
    """With `redrawing`, the drawn probes are about to be replaced, so only the author's are looked at."""
    starter = Design.read(verifier.tree / "starter", verifier.card)
    own = {name: design for name, design in verifier.probes.items() if not is_drawn(name)}
    for name, design in own.items():
        evaluation = verifier.verify(design)
        if not evaluation.outcome.valid:
            yield f"the probe {name} is not valid: {evaluation.outcome}: {evaluation.verdict(feedback=True).detail}"
        elif design.files == starter.files:
            yield f"the agent would see probes/{name}, which is the starter"
    if redrawing:
        return
    if outdated := outdated_probes(verifier):
        yield f"some drawn probes are no longer valid: {', '.join(outdated)}: draw new ones with {DRAW}, or delete them"
    elif verifier.probes and not verifier.card.metric.graded:
        scores = {verifier.verify(design).score for design in verifier.probes.values()}
        if len(scores) < MIN_CANDIDATES:
            remedy = f"draw more with {DRAW}" if can_draw(verifier) else "add some"
            yield f"a model cannot be graded on fewer than {MIN_CANDIDATES} probes with different scores: {remedy}"


def outdated_probes(verifier: Verifier) -> list[str]:
    """The drawn probes that a change of the challenge has made invalid."""
    drawn = filter(is_drawn, verifier.probes)
    return [name for name in drawn if not verifier.verify(verifier.probes[name]).outcome.valid]


def replace_drawn_probes(verifier: Verifier, drawn: Mapping[str, Design]) -> None:
    """On disk and in the verifier. The author's probes stay as they are."""
    directory = verifier.challenge.directory / "probes"
    for name in list(filter(is_drawn, verifier.probes)):
        shutil.rmtree(directory / name)
        del verifier.probes[name]
    for name, design in drawn.items():
        design.write(directory / name)
    verifier.probes.update(drawn)
