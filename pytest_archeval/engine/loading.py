"""Read stored runs."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from ..analysis.behaviour import observe
from ..analysis.runs import AssessedRun, AssessedTrial, count_once, fingerprint_conflicts, missing_shards
from ..analysis.summary import Summary, summarise
from ..schema.assessment import Judgement, Observed
from ..schema.errors import BadInput
from ..schema.result import Plan, Result, TrialKey
from ..store.directories import RunDirectory, TrialDirectory, read_derived


class Run(AssessedRun):
    """A stored run."""

    @cached_property
    def results(self) -> list[Result]:
        """The whole result of each trial. They are read when they are first asked for."""
        return [trial.directory.load(trial.result) if trial.submissions else trial.result for trial in self.trials]

    @cached_property
    def summary(self) -> Summary:
        """The figures of `summary.json`."""
        return summarise(self)


def load_trial(result: Result, directory: TrialDirectory, afresh: bool = False) -> AssessedTrial:
    """`afresh` reads the events again."""
    if not result.outcome.scored:
        return AssessedTrial.of(result, directory)
    observed = None if afresh else read_derived(directory.assessment, Observed)
    behaviour = observed.behaviour if observed else observe(result, directory)
    judgement = read_derived(directory.judgement, Judgement)
    return AssessedTrial.of(result, directory, behaviour, judgement, unsaved=not observed)


def load_run(path: str | Path, afresh: bool = False) -> Run:
    """Every planned trial, and any other in `trials/`. `afresh` reads the events again."""
    run = RunDirectory(Path(path))
    others = run.trial_names()
    plan = Plan() if others and not run.plan.exists() else run.load_plan()
    found, flaws = [], [f"{card} could not be collected, so its trials are missing" for card in plan.uncollected]
    for key in plan.trials:
        directory = run.trial(key)
        others.discard(directory.path.name)
        found.append(load_trial(directory.load(key), directory, afresh))
    for name in sorted(others):
        directory = TrialDirectory(run.path / "trials" / name)
        try:
            found.append(load_trial(directory.read_result(), directory, afresh))
        except BadInput as error:
            flaws.append(f"trials/{name} is not in run.json, and has no result: {error}")
    trials, notes = count_once(found)
    return Run(trials, plan, notes, [*flaws, *fingerprint_conflicts(trial.result for trial in trials)])


def merge(paths: Sequence[Path], accepted: Collection[str] = ()) -> Run:
    """Raises BadInput if the runs measured different versions of a challenge."""
    runs = [load_run(path) for path in dict.fromkeys(path.resolve() for path in paths)]
    found = [trial for run in runs for trial in run.trials]
    if len(runs) > 1 and (conflicts := fingerprint_conflicts(trial.result for trial in found)):
        raise BadInput("these runs cannot be merged:\n" + "\n".join(conflicts))
    trials, notes = count_once(found) if len(runs) > 1 else (found, [])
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
