"""Each agent's figures over several runs, on the challenges that all of its runs share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..schema.documents import abridge
from ..schema.errors import BadInput
from ..schema.result import AgentIdentity
from .aggregates import present, split
from .attainment import Attainments, attainments, is_ahead
from .comparability import acceptances, budget_differences, refusals, task_changes, with_one_reference
from .runs import AssessedRun, AssessedTrial
from .summary import Group, Key, summarise


@dataclass(frozen=True)
class Release:
    """One agent in one setting, in one run."""

    run: str
    started: str | None
    group: Group
    change: float | None
    """In attainment since its run before. None if either figure is unknown, or only a lower bound."""
    clear: bool
    """Whether the trials show that the change is more than chance."""
    agent_changes: list[str]


@dataclass(frozen=True)
class Releases:
    runs: list[str]
    series: list[list[Release]]
    """One for each agent and setting, in the order of the runs."""
    warnings: list[str]


def releases(runs: Mapping[str, AssessedRun], accepted: Collection[str] = ()) -> Releases:
    """`runs` are by name, oldest first. Raises BadInput if a challenge differs, other than in the `accepted` parts."""
    played: dict[Key, dict[str, list[AssessedTrial]]] = {}
    for name, trials in _with_one_reference(runs).items():
        for key, own in split(trials, lambda trial: (trial.result.agent, trial.result.setting)).items():
            played.setdefault(key, {})[name] = own

    warnings = [f"{name}: {flaw}" for name, run in runs.items() for flaw in _flaws(run, accepted)]
    compared = []
    for (agent, setting), by_run in sorted(played.items()):
        met = [{trial.result.challenge for trial in trials} for trials in by_run.values()]
        shared = set.intersection(*met)
        if others := sorted(set.union(*met) - shared):
            warnings.append(f"{agent} {setting}: left out, because not all of its runs have them: {abridge(others)}")
        if shared:
            compared.append({name: [t for t in own if t.result.challenge in shared] for name, own in by_run.items()})

    changes = list(task_changes([trial.result for each in compared for own in each.values() for trial in own]))
    if conflicts := list(refusals(changes, accepted)):
        raise BadInput("these runs cannot be compared:\n" + "\n".join(conflicts))
    warnings += [*acceptances(changes, accepted), *_other_limits(runs)]
    return Releases(list(runs), [_series(by_run, runs) for by_run in compared], warnings)


def _with_one_reference(runs: Mapping[str, AssessedRun]) -> dict[str, list[AssessedTrial]]:
    """Otherwise a better reference design would look like a worse agent."""
    rebased = iter(with_one_reference([result for run in runs.values() for result in run.brief_results]))
    return {name: [replace(trial, result=next(rebased)) for trial in run.trials] for name, run in runs.items()}


def _flaws(run: AssessedRun, accepted: Collection[str]) -> list[str]:
    return [*run.flaws, *refusals(run.changes, {*accepted, *run.plan.accepted_changes})]


def _other_limits(runs: Mapping[str, AssessedRun]) -> list[str]:
    pairs = [(old, new, runs[old].plan.budget, runs[new].plan.budget) for old, new in pairwise(runs)]
    return [
        f"{old} and {new} gave their agents different limits: {budget_differences(before, after)}"
        for old, new, before, after in pairs
        if before != after
    ]


def _series(by_run: Mapping[str, Sequence[AssessedTrial]], runs: Mapping[str, AssessedRun]) -> list[Release]:
    found: list[Release] = []
    old_attained: Attainments = {}
    old_identity: AgentIdentity | None = None
    for name, trials in by_run.items():
        results = [trial.result for trial in trials]
        (group,) = summarise(AssessedRun(trials, runs[name].plan)).groups
        attained, identity = attainments(results), next(iter(present(each.agent_identity for each in results)), None)
        change = _change(found[-1].group, group) if found and attained.keys() == old_attained.keys() else None
        found.append(
            Release(
                run=name,
                started=min(present(result.started for result in results), default=None),
                group=group,
                change=change,
                clear=change is not None and (is_ahead(attained, old_attained) or is_ahead(old_attained, attained)),
                agent_changes=old_identity.differences(identity) if old_identity and identity else [],
            )
        )
        old_attained, old_identity = attained, identity
    return found


def _change(old: Group, new: Group) -> float | None:
    if old.attainment is None or new.attainment is None or min(old.coverage, new.coverage) < 1:
        return None
    return new.attainment - old.attainment
