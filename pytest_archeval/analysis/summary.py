"""`summary.json`: the figures of each agent in each setting. A figure that cannot be computed is None."""

from collections.abc import Sequence

from ..schema.result import FORMAT, Result
from ..schema.setting import Setting
from ..schema.verdict import Record
from .aggregates import present, share, split
from .anytime import YARDSTICK, AnytimeFigures, Curves, Evolution, anytime_figures, evolution
from .closure import Closure, closure
from .modeling import ModelingFigures, modeling_figures
from .outcomes import Holdout, Intervals, Outcomes, holdout, intervals, outcomes
from .rubric import CRITERIA
from .runs import AssessedRun, AssessedTrial


class BehaviourFigures(Record):
    """The shares of the scored trials in which the agent did these things before its first submission."""

    read_source: float | None
    edited_design: float | None
    built: float | None
    ran_simulator: float | None


class Player(Record):
    agent: str
    setting: Setting
    contestant: bool


class Group(Outcomes, Player):
    rank: int | None = None
    """Within the setting. None for a group that cannot be ranked fairly."""
    intervals: Intervals | None
    holdout: Holdout | None
    anytime: AnytimeFigures | None
    behaviour: BehaviourFigures | None
    modeling: ModelingFigures | None
    closure: Closure | None
    evolution: Evolution | None
    rubric: dict[str, float | None]
    judges: list[str]
    """The models that labelled the rubric's semantic questions."""
    by_domain: dict[str, Outcomes]
    by_challenge: dict[str, Outcomes]


class Summary(Record):
    format: int = FORMAT
    groups: list[Group]
    warnings: list[str] = []


def summarise(run: AssessedRun) -> Summary:
    yardstick = _curves([trial for trial in run.trials if trial.result.agent == YARDSTICK])
    parts = split(run.trials, lambda trial: (not trial.result.contestant, trial.result.agent, trial.result.setting))
    groups = [_group(trials, yardstick) for _, trials in sorted(parts.items())]
    ranks = _ranks(groups)
    ranked = [group.model_copy(update={"rank": ranks.get((group.agent, group.setting))}) for group in groups]
    return Summary(groups=ranked, warnings=[*run.flaws, *run.notes])


def title(player: Result | Player) -> str:
    return player.agent if player.contestant else f"{player.agent} (not a contestant)"


def _group(trials: Sequence[AssessedTrial], yardstick: Curves) -> Group:
    results = [trial.result for trial in trials]
    first, rules = results[0], results[0].setting.rules
    domains = split(results, lambda result: result.domain or "unknown")
    return Group(
        agent=first.agent,
        setting=first.setting,
        contestant=first.contestant,
        **dict(outcomes(results)),
        intervals=intervals(results),
        holdout=holdout(results),
        anytime=anytime_figures(_curves(trials), {} if first.agent == YARDSTICK else yardstick),
        behaviour=_behaviour(trials) if rules.simulator else None,
        modeling=modeling_figures(results) if rules.modeling else None,
        closure=closure(results),
        evolution=evolution(results),
        rubric={name: share(trial.answer(name) for trial in trials) for name in CRITERIA},
        judges=sorted({trial.judgement.model for trial in trials if trial.judgement}),
        by_domain={name: outcomes(each) for name, each in sorted(domains.items())},
        by_challenge={name: outcomes(each) for name, each in split(results, lambda result: result.challenge).items()},
    )


def _curves(trials: Sequence[AssessedTrial]) -> Curves:
    challenges = split(trials, lambda trial: trial.result.challenge)
    return {name: present(trial.anytime for trial in repeats) for name, repeats in challenges.items()}


def _behaviour(trials: Sequence[AssessedTrial]) -> BehaviourFigures:
    seen = present(trial.behaviour for trial in trials)
    return BehaviourFigures(
        **{name: share(getattr(each, name) for each in seen) for name in BehaviourFigures.model_fields}
    )


def _ranks(groups: Sequence[Group]) -> dict[tuple[str, Setting], int]:
    """By win rate, in which hard failures count, then by geomean, then by reward.

    Only a contestant without errors is ranked, and only if it was scored on every challenge on which another was.
    """
    ranks = {}
    for setting, rivals in split((group for group in groups if group.contestant), lambda group: group.setting).items():
        met = {each.agent: {name for name, part in each.by_challenge.items() if part.coverage} for each in rivals}
        field = set().union(*met.values())
        fair = [each for each in rivals if field and met[each.agent] == field and not each.errors]
        merits = {each.agent: _merit(each) for each in fair}
        for agent, merit in merits.items():
            ranks[agent, setting] = 1 + sum(other > merit for other in merits.values())
    return ranks


def _merit(group: Group) -> tuple[float, ...]:
    return group.win_rate or 0, group.geomean or 0, (group.closure.mean_reward if group.closure else None) or 0
