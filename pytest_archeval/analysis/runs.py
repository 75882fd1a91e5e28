"""Load stored runs, and merge them so that no trial counts twice and nothing incomparable is mixed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..schema.documents import abridge
from ..schema.errors import BadInput
from ..schema.result import Plan, Result, Shard, TrialKey
from ..store.directories import RunDirectory, TrialDirectory
from .figures import split
from .stored import Stored


@dataclass(frozen=True)
class Run:
    trials: Sequence[Stored]
    plan: Plan
    notes: Sequence[str] = ()
    flaws: Sequence[str] = ()
    """Why the figures cannot be relied on. Each fails a gate."""

    @property
    def results(self) -> list[Result]:
        """Mostly without their submissions."""
        return [trial.result for trial in self.trials]


def load_run(path: Path, afresh: bool = False) -> Run:
    """Every planned trial, and any other in `trials/`. `afresh` reads the events again."""
    run = RunDirectory(path)
    others = run.trial_names()
    plan = Plan() if others and not run.plan.exists() else run.load_plan()
    found, flaws = [], [f"{card} could not be collected, so its trials are missing" for card in plan.uncollected]
    for key in plan.trials:
        directory = run.trial(key)
        others.discard(directory.path.name)
        found.append(Stored.load(directory.load(key), directory, afresh))
    for name in sorted(others):
        directory = TrialDirectory(path / "trials" / name)
        try:
            found.append(Stored.load(directory.read_result(), directory, afresh))
        except BadInput as error:
            flaws.append(f"trials/{name} is not in run.json, and has no result: {error}")
    trials, notes = _once(found)
    return Run(trials, plan, notes, [*flaws, *fingerprint_conflicts(trial.result for trial in trials)])


def merge(paths: Sequence[Path]) -> Run:
    """Raises BadInput if the runs measured different versions of a challenge."""
    runs = [load_run(path) for path in dict.fromkeys(path.resolve() for path in paths)]
    found = [trial for run in runs for trial in run.trials]
    if len(runs) > 1 and (conflicts := fingerprint_conflicts(trial.result for trial in found)):
        raise BadInput("these runs cannot be merged:\n" + "\n".join(conflicts))
    trials, notes = _once(found) if len(runs) > 1 else (found, [])
    if len({run.plan.budget for run in runs}) > 1:
        notes.append("the runs gave their agents different limits: see `budget` in each run.json")
    shards = list(dict.fromkeys(shard for run in runs for shard in run.plan.shards))
    uncollected = sorted({card for run in runs for card in run.plan.uncollected})
    keys = runs[0].plan.trials if len(runs) == 1 else [TrialKey(**dict(trial.result)) for trial in trials]
    return Run(
        trials,
        Plan(budget=runs[0].plan.budget, trials=keys, shards=shards, uncollected=uncollected),
        [*(note for run in runs for note in run.notes), *notes],
        [*(flaw for run in runs for flaw in run.flaws), *missing_shards(shards)],
    )


def fingerprint_conflicts(results: Iterable[Result]) -> list[str]:
    versions = sorted({(result.challenge, result.fingerprint) for result in results if result.fingerprint})
    return [
        f"{challenge} was measured under different fingerprints ({', '.join(version[:8] for _, version in pairs)}): "
        "a file of the challenge, its adapter or its simulator changed"
        for challenge, pairs in split(versions, lambda pair: pair[0]).items()
        if len(pairs) > 1
    ]


def _once(trials: Iterable[Stored]) -> tuple[list[Stored], list[str]]:
    """Of the copies of one trial, the first that was scored."""
    copies = split(
        trials, lambda each: (each.result.challenge, each.result.agent, each.result.setting, each.result.repeat)
    )
    kept = [min(each, key=lambda trial: not trial.result.outcome.scored) for _, each in sorted(copies.items())]
    if repeated := sum(len(each) > 1 for each in copies.values()):
        return kept, [
            f"{repeated} of the trials were stored more than once: each counts once, by its first scored copy"
        ]
    return kept, []


def missing_shards(shards: Iterable[Shard]) -> Iterator[str]:
    for (lineup, selection, count), parts in split(shards, lambda s: (s.lineup, s.selection, s.count)).items():
        if absent := sorted(set(range(1, count + 1)) - {shard.index for shard in parts}):
            names = abridge([f"{index}/{count}" for index in absent], 10)
            yield f"the run of {lineup} ({selection}) is incomplete: it lacks shard {names}"
