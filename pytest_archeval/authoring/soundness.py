"""What `archeval check` proves about a challenge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from json import dumps
from typing import Literal

from ..sandbox.trees import list_files
from ..schema.card import Card
from ..schema.documents import parse_json
from ..schema.space import flatten, nest
from ..schema.verdict import Evaluation
from ..verifier.configuration import check_challenge
from ..verifier.design import Design
from ..verifier.records import DeepRecord, load_record, record_path
from ..verifier.verifier import Verifier
from .l2_instructions import l2_notes, l2_problems
from .leaks import leaks
from .probes import can_draw, outdated_probes, probe_problems, replace_drawn_probes
from .recording import current_deep_record, measures_the_same

MIN_REFERENCE_SCORE = 1.05


@dataclass
class Examination:
    scores: dict[str, float] = field(default_factory=dict)
    """Rewards, on a card without scores."""
    cpu_seconds: float = 0
    """Of one verdict."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the author should know, although the challenge is sound."""
    deep: DeepRecord | None = None
    """The deep record, if it is current."""


def examine(verifier: Verifier, recording: Literal["baseline", "deep"] | None = None) -> Examination:
    """All but whether the record is stale. Raises Fault if the challenge cannot be run at all.

    Drawn probes belong to the deep record. If a record is about to be made, outdated ones are no problem: a new
    baseline record removes them, and a new deep record replaces them.
    """
    check_challenge(verifier)
    card = verifier.card
    if card.unsolved:
        return _examine_unsolved(verifier)
    starter = verifier.verify(Design.read(verifier.challenge.directory / "starter", card))
    reference, baseline = verifier.verify(verifier.reference), verifier.verify_baseline()
    designs = {} if card.skeleton or card.metric.kind == "pass" else {"starter": starter}
    designs |= {"baseline": baseline} if card.baseline else {}
    designs["reference"] = reference
    if verifier.has_holdout:
        designs["reference on holdout/"] = verifier.verify(verifier.reference, "holdout")
    found = Examination({name: each.merit for name, each in designs.items()}, baseline.cpu_seconds)
    found.problems += [
        f"the {name} is not valid: {each.outcome}: {each.verdict(feedback=True).detail}"
        for name, each in designs.items()
        if not each.outcome.valid
    ]
    if found.problems:
        return found
    found.problems += [*_weaknesses(verifier, baseline, reference), *leaks(verifier), *l2_problems(verifier)]
    found.problems += [*_acceptance(card, starter, reference), *_broken_tools(verifier)]
    found.notes += l2_notes(verifier)
    found.deep = current_deep_record(verifier, load_record(verifier.challenge))
    if found.deep or found.problems:  # A current deep record has measured these very probes.
        return found
    if recording == "baseline" and outdated_probes(verifier):
        replace_drawn_probes(verifier, {})
        found.notes.append("the drawn probes were not all valid any more, and have been removed")
    found.problems += probe_problems(verifier, redrawing=recording == "deep" and can_draw(verifier))
    return found


def _examine_unsolved(verifier: Verifier) -> Examination:
    starter = verifier.baseline()
    found = Examination({"starter": starter.merit}, starter.cpu_seconds, [*leaks(verifier), *l2_problems(verifier)])
    if starter.outcome.valid:
        found.problems.append("the starter passes already: demand more")
    found.notes += ["there is no reference, so nothing proves that a design can pass", *l2_notes(verifier)]
    return found


def stale_record(verifier: Verifier) -> Iterator[str]:
    """The problem with a sound challenge's record, if it has one."""
    recorded, path = load_record(verifier.challenge), record_path(verifier.challenge)
    if recorded is None:
        return
    command = "archeval check --deep --record" if recorded.deep else "archeval check --record"
    if not measures_the_same(verifier, recorded):
        yield f"the recorded baseline in {path} is not current: run `{command}` on the challenge"
    elif recorded.deep and not current_deep_record(verifier, recorded):
        yield f"the deep record in {path} is not current: run `{command}` on the challenge"


def _weaknesses(verifier: Verifier, baseline: Evaluation, reference: Evaluation) -> Iterator[str]:
    best, graded = reference.merit, verifier.card.metric.graded
    if baseline.workloads != verifier.baseline().workloads:
        yield f"verdicts do not repeat: the baseline scored {baseline.merit!r} against itself, or another metric moved"
    elif not graded and verifier.verify(verifier.reference, cached=False).workloads != reference.workloads:
        yield "verdicts do not repeat: the reference gave other metrics the second time"
    if not graded and best < MIN_REFERENCE_SCORE:
        yield f"the reference scores {best:.4g}, but must beat the baseline by 5%: improve it, or the workloads"
    if len(verifier.card.space) > 1:
        largest = verifier.verify(_largest(verifier))
        if largest.merit and largest.merit >= best:
            yield f"every knob at its largest value scores {largest.merit:.4g}, no less than the reference: add a cost"


def _acceptance(card: Card, starter: Evaluation, reference: Evaluation) -> Iterator[str]:
    rule = " and ".join(f"`{part.metric}` is {part.bounds}" for part in card.acceptance)
    if reference.accepted is False:
        figures = reference.model_dump_json(include={"score", "reward", "metrics"}, exclude_none=True)
        yield f"a design is accepted when {rule}, but not even the reference is: it has {figures}"
    if starter.accepted:
        yield f"a design is accepted when {rule}, which the starter achieves already: demand more"


def _broken_tools(verifier: Verifier) -> Iterator[str]:
    """Each must succeed on the reference, with the other files that it needs taken from `reference/` or the starter."""
    available = {**verifier.visibility.files, **list_files(verifier.challenge.directory / "reference")}
    for name, tool in verifier.card.tools.items():
        wanted = [*verifier.card.deliverables, *tool.files]
        done = verifier.evaluator.run_tool(
            tool, {path: available[path].read_bytes() for path in wanted if path in available}
        )
        if done.exit_code:
            yield f"the tool {name} exits with status {done.exit_code} on the reference: {done.output[-2000:]}"


def _largest(verifier: Verifier) -> Design:
    name, space = verifier.card.deliverables[0], verifier.card.space
    values = flatten(parse_json(Design.read(verifier.tree / "starter", verifier.card).files[name]), space)
    for path, knob in space.items():
        if knob.choices:
            numbers = [choice for choice in knob.choices if isinstance(choice, int | float)]
            values[path] = max(numbers) if numbers == knob.choices else knob.choices[-1]
        elif not knob.permutation:
            values[path] = knob.largest
    return Design({**verifier.reference.files, name: dumps(nest(values)).encode()})
