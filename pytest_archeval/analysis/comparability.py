"""Whether trials may stand side by side: the same task, the same agent behind a name, and one reference."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ..schema.documents import abridge
from ..schema.result import AgentIdentity, Budget, Result, differing
from .aggregates import present, split

WHOLE_FINGERPRINT = "fingerprint"
"""The name of the part that differs, where a run does not store the parts."""
AGENT = "agent"
BUDGET = "budget"
"""Among a plan's accepted changes, it marks a merge of runs whose limits differed."""


@dataclass(frozen=True)
class Change:
    """Something that differs between trials that are counted or compared together."""

    parts: tuple[str, ...]
    text: str


def task_changes(results: Sequence[Result]) -> Iterator[Change]:
    """Challenges in which the same parts differ are named together."""
    challenges = split((result for result in results if result.fingerprint), lambda result: result.challenge)
    changed = split(sorted(challenges), lambda name: _differing_parts(challenges[name]))
    for parts, names in changed.items():
        if parts:
            subject = f"{abridge(names, 3)} {'was' if len(names) == 1 else 'were'}"
            yield Change(parts, f"{subject} measured under different fingerprints, which differ in {abridge(parts)}")


def agent_changes(results: Sequence[Result]) -> Iterator[Change]:
    for agent, (first, *others) in identities(results).items():
        if others:
            differences = abridge(first.differences(others[0]))
            yield Change((AGENT,), f"the name {agent} stands for different agents, which differ in {differences}")


def changes(results: Sequence[Result]) -> list[Change]:
    """Among the trials of one run or one merge."""
    return [*task_changes(results), *agent_changes(results)]


def refusals(found: Sequence[Change], accepted: Collection[str]) -> Iterator[str]:
    for change in found:
        options = [f"--archeval-accept-change={part}" for part in change.parts if part not in accepted]
        if options:
            yield f"{change.text}. If that does not matter, pass {' '.join(options)}"


def acceptances(found: Sequence[Change], accepted: Collection[str]) -> Iterator[str]:
    for change in found:
        if all(part in accepted for part in change.parts):
            yield f"{change.text}. That change was accepted"


def identities(results: Sequence[Result]) -> dict[str, list[AgentIdentity]]:
    """The distinct identities behind each name that has any."""
    found: dict[str, list[AgentIdentity]] = {}
    for result in results:
        if result.agent_identity and result.agent_identity not in found.setdefault(result.agent, []):
            found[result.agent].append(result.agent_identity)
    return dict(sorted(found.items()))


def budget_differences(one: Budget, other: Budget) -> str:
    before, after = dict(one), dict(other)
    return ", ".join(f"{name} {before[name]} and {after[name]}" for name in differing(before, after))


def with_one_reference(results: Sequence[Result]) -> list[Result]:
    """Each scored result, held against the best reference that any result of its challenge knows."""
    best = {
        challenge: {
            name: max(present(getattr(result, name) for result in trials), default=None)
            for name in ("reference_score", "reference_holdout_score")
        }
        for challenge, trials in split(results, lambda result: result.challenge).items()
    }

    def rebased(result: Result) -> Result:
        reference = best[result.challenge]
        current = all(getattr(result, name) == score for name, score in reference.items())
        return result if current or not result.outcome.scored else result.model_copy(update=reference)

    return [rebased(result) for result in results]


def _differing_parts(results: Sequence[Result]) -> tuple[str, ...]:
    versions = {result.fingerprint: result.fingerprint_parts for result in results}
    if len(versions) == 1:
        return ()
    described = [parts for parts in versions.values() if parts]
    names = {name for parts in described[1:] for name in differing(described[0], parts)}
    if len(described) < len(versions) or not names:
        names.add(WHOLE_FINGERPRINT)
    return tuple(sorted(names))
