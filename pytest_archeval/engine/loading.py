"""Read stored runs."""

from collections import ChainMap, Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..analysis.behaviour import observe
from ..analysis.comparability import BUDGET, changes, refusals
from ..analysis.runs import AssessedRun, AssessedTrial, combine, missing_shards
from ..analysis.summary import Summary, summarise
from ..schema.errors import BadInput
from ..schema.result import Plan, Result, TrialKey
from ..store.directories import RunDirectory, TrialDirectory


class Run(AssessedRun):
    """A stored run."""

    @cached_property
    def results(self) -> list[Result]:
        """The whole result of each trial. They are read when they are first asked for."""
        return [_with_submissions(trial) for trial in self.trials]

    @cached_property
    def summary(self) -> Summary:
        """The figures of `summary.json`."""
        return summarise(self)


def load_trial(result: Result, directory: TrialDirectory, afresh: bool = False) -> AssessedTrial:
    """`afresh` reads the events again."""
    if not result.outcome.scored:
        return AssessedTrial.of(result, directory)
    observed = directory.read_observed()
    behaviour = observed.behaviour if observed else None
    unsaved = afresh or not observed
    if unsaved:
        behaviour = observe(result, list(directory.read_events()), behaviour)
    judgement = directory.read_judgement()
    return AssessedTrial.of(result, directory, behaviour, judgement, unsaved=unsaved)


def load_run(path: str | Path, afresh: bool = False) -> Run:
    """Every planned trial, and any other in `trials/`. `afresh` reads the events again. Raises BadInput."""
    run = RunDirectory(Path(path))
    others = run.trial_names()
    unplanned = bool(others) and not run.plan.exists()
    plan = Plan() if unplanned else run.load_plan()
    flaws = [f"{card} could not be collected, so its trials are missing" for card in plan.uncollected]
    if unplanned:
        flaws.append(f"{run.path} has no run.json, so nobody can tell whether trials are missing")
    found = []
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
    spent = run.superseded_usage()
    if spent:
        found = [replace(trial, superseded=spent.get(trial.result.id)) for trial in found]
    trials, notes = combine(found)
    return Run(trials, plan, notes, flaws)


def load_named(paths: Sequence[Path]) -> dict[str, Run]:
    """Each run by its label, or else by its directory's name. Runs that would share a name go by their paths."""
    runs = {path: load_run(path) for path in {path.resolve(): path for path in paths}.values()}
    names = {path: run.plan.label or path.resolve().name for path, run in runs.items()}
    uses = Counter(names.values())
    return {names[path] if uses[names[path]] == 1 else str(path): run for path, run in runs.items()}


def merge(paths: Sequence[Path], accepted: Collection[str] = ()) -> Run:
    """Raises BadInput if the runs differ in a challenge or in an agent, other than in the `accepted` parts."""
    runs = [load_run(path) for path in dict.fromkeys(path.resolve() for path in paths)]
    plan = _merged_plan([run.plan for run in runs], accepted)
    trials = [trial for run in runs for trial in run.trials]
    notes = [note for run in runs for note in run.notes]
    if len(runs) > 1:
        conflicts = list(refusals(changes([trial.result for trial in trials]), plan.accepted_changes))
        if conflicts:
            raise BadInput("these runs cannot be merged:\n" + "\n".join(conflicts))
        trials, further_notes = combine(trials)
        notes += further_notes
        plan = plan.model_copy(update={"trials": [TrialKey(**dict(trial.result)) for trial in trials]})
    flaws = [flaw for run in runs for flaw in run.flaws]
    return Run(trials, plan, notes, [*flaws, *missing_shards(plan.shards)])


def _with_submissions(trial: AssessedTrial) -> Result:
    if not trial.submissions:
        return trial.result
    return trial.result.model_copy(update={"submissions": trial.directory.read_result().submissions})


def _merged_plan(plans: Sequence[Plan], accepted: Collection[str]) -> Plan:
    """With the trials, the limits and the version of the first."""
    allowed = {*accepted, *(part for plan in plans for part in plan.accepted_changes)}
    if len({plan.budget for plan in plans}) > 1:
        allowed.add(BUDGET)
    merged = {
        "label": " + ".join(dict.fromkeys(plan.label for plan in plans if plan.label)) or None,
        "shards": list(dict.fromkeys(shard for plan in plans for shard in plan.shards)),
        "uncollected": sorted({card for plan in plans for card in plan.uncollected}),
        "accepted_changes": sorted(allowed),
        "sandboxes": sorted({sandbox for plan in plans for sandbox in plan.sandboxes}),
        "agents": dict(ChainMap(*(plan.agents for plan in plans))),
        "fingerprints": dict(ChainMap(*(plan.fingerprints for plan in plans))),
    }
    return plans[0].model_copy(update=merged)
