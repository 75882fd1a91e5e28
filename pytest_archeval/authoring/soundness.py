"""What `archeval check` proves about a challenge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from json import dumps

from ..sandbox.cache import write_atomically
from ..sandbox.trees import list_files
from ..schema.card import Card
from ..schema.documents import parse_json, read_text
from ..schema.space import flatten, nest
from ..schema.verdict import Evaluation
from ..verifier.configuration import check_challenge, copies
from ..verifier.design import Design
from ..verifier.records import BaselineRecord, load_record, record_path
from ..verifier.verifier import Verifier

MIN_REFERENCE_SCORE = 1.05
_SHORTEST_QUOTE = 12


@dataclass
class Findings:
    scores: dict[str, float] = field(default_factory=dict)
    """Rewards, on a card without scores."""
    problems: list[str] = field(default_factory=list)
    cpu_seconds: float = 0
    """Of one verdict."""


def examine(verifier: Verifier, record: bool = False) -> Findings:
    """Raises Fault if the challenge cannot be run at all. With `record`, a sound challenge's baseline is recorded."""
    check_challenge(verifier)
    card = verifier.card
    starter = verifier.verify(Design.read(verifier.challenge.directory / "starter", card))
    reference, baseline = verifier.verify(verifier.reference), verifier.verify_baseline()
    designs = {} if card.skeleton or card.metric.kind == "pass" else {"starter": starter}
    designs |= {"baseline": baseline} if card.baseline else {}
    designs["reference"] = reference
    if verifier.has_holdout:
        designs["reference on holdout/"] = verifier.verify(verifier.reference, "holdout")
    findings = Findings({name: found.merit for name, found in designs.items()}, cpu_seconds=baseline.cpu_seconds)
    findings.problems += [
        f"the {name} is not valid: {found.outcome}: {found.verdict(feedback=True).detail}"
        for name, found in designs.items()
        if not found.outcome.valid
    ]
    if not findings.problems:
        findings.problems += [*_weaknesses(verifier, baseline, reference), *_leaks(verifier)]
        findings.problems += [*_acceptance(card, starter, reference), *_broken_tools(verifier)]
    if not findings.problems:
        findings.problems += _check_record(verifier, reference.merit, record)
    return findings


def _weaknesses(verifier: Verifier, baseline: Evaluation, reference: Evaluation) -> Iterator[str]:
    best, graded = reference.merit, verifier.card.metric.graded
    if baseline.workloads != verifier.baseline().workloads:
        yield f"verdicts do not repeat: the baseline scored {baseline.merit!r} against itself, or another metric moved"
    elif not graded and verifier.verify(verifier.reference, cached=False).workloads != reference.workloads:
        yield "verdicts do not repeat: the reference gave other metrics the second time"
    if not graded and best < MIN_REFERENCE_SCORE:
        yield f"the reference scores {best:.4g}, but must beat the baseline by 5%: improve it, or the workloads"
    if len(verifier.card.space) > 1 and (score := verifier.verify(_largest(verifier)).merit) and score >= best:
        yield f"every knob at its largest value scores {score:.4g}, no less than the reference: add a cost"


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


def _leaks(verifier: Verifier) -> Iterator[str]:
    """Scored inputs are covered by the configuration checker. A starter may equal the baseline."""
    challenge, visibility = verifier.challenge, verifier.visibility
    starter = list_files(challenge.directory / "starter")
    designs = list_files(challenge.baseline, "baseline/") | list_files(challenge.directory / "reference", "reference/")
    given_away = copies(designs, starter)
    secret = {name: path for name, path in designs.items() if name not in given_away}
    for name, original in copies(visibility.everything, secret).items():
        yield f"the agent would see {name}, which is a copy of {original}"
    hidden = {**secret, **visibility.scored_inputs}
    texts = {name: b"".join(path.read_bytes().split()) for name, path in visibility.files.items()}
    texts["prompt.md"] = "".join(read_text(verifier.tree / "prompt.md").split()).encode()
    for original, path in hidden.items():
        if path.stat().st_size < 1 << 20 and len(quote := b"".join(path.read_bytes().split())) >= _SHORTEST_QUOTE:
            quoting = [name for name, text in texts.items() if quote in text and name not in verifier.card.deliverables]
            yield from (f"the agent would see {name}, which quotes {original}" for name in quoting)


def _check_record(verifier: Verifier, reference_score: float, record: bool) -> Iterator[str]:
    current = BaselineRecord(
        fingerprint=verifier.definition,
        workloads=verifier.baseline().workloads,
        reference=verifier.reference.digest,
        reference_score=reference_score,
    )
    path = record_path(verifier.challenge)
    if record:
        write_atomically(path, current.model_dump_json(indent=1) + "\n")
    elif recorded := load_record(verifier.challenge):
        # Two builds of a simulator differ in their bytes, and so in their fingerprints, but must measure the same.
        ignored = {"fingerprint"} if verifier.simulator.system else set()
        if recorded.model_dump(exclude=ignored) != current.model_dump(exclude=ignored):
            yield f"the recorded baseline in {path} is not current: run `archeval check --record` on the challenge"
