"""`summary.json`: the figures of each agent in each setting. A figure that cannot be computed is None."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..schema.documents import abridge
from ..schema.result import FORMAT, AgentIdentity, Result
from ..schema.setting import Setting
from ..schema.verdict import Record
from .aggregates import mean, present, share, split
from .anytime import YARDSTICK, AnytimeFigures, Curves, Evolution, anytime_figures, evolution
from .attainment import (
    Attainments,
    Subset,
    attainments,
    lacks_reference,
    on_challenges,
    ranks,
    search_attainments,
    subset,
)
from .closure import Closure, closure
from .comparability import BUDGET, acceptances, identities, refusals
from .modeling import ModelingFigures, modeling_figures
from .outcomes import (
    Holdout,
    Intervals,
    Outcomes,
    agent_error,
    fails_holdout,
    holdout,
    intervals,
    limit_reached,
    outcomes,
)
from .rubric import CRITERIA
from .runs import AssessedRun, AssessedTrial

MAX_CAUSES = 3

Key = tuple[str, Setting]
"""An agent in a setting."""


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
    across_agents: Subset | None = None
    """On the challenges that all ranked agents of the setting share. The rank rests on these."""
    across_settings: Subset | None = None
    """On the challenges that were scored in all of the agent's settings."""
    beside_search: Subset | None = None
    """On the challenges of `search_attainment`."""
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
    """An instance has an entry of its own."""
    instances: dict[str, str] = {}
    """The challenge that each instance counts for."""
    by_original: dict[str, Outcomes] = {}
    """For each challenge that has instances, of all of them together."""

    @property
    def by_family(self) -> dict[str, Outcomes]:
        """By challenge, with the instances of one challenge as one."""
        return {name: part for name, part in self.by_challenge.items() if name not in self.instances} | self.by_original


class Summary(Record):
    format: int = FORMAT
    label: str | None = None
    versions: list[str] = []
    """The releases of pytest-archeval that made the trials."""
    sandboxes: list[str] = []
    agents: dict[str, list[AgentIdentity]] = {}
    """What stood behind each name: one identity, unless the agent changed within the run."""
    groups: list[Group]
    warnings: list[str] = []


def summarise(run: AssessedRun) -> Summary:
    results = run.brief_results
    yardstick = _curves([trial for trial in run.trials if trial.result.agent == YARDSTICK])
    parts = split(run.trials, lambda trial: (not trial.result.contestant, trial.result.agent, trial.result.setting))
    attained = {key[1:]: attainments([trial.result for trial in trials]) for key, trials in parts.items()}
    groups = [_group(trials, attained[key[1:]], yardstick) for key, trials in sorted(parts.items())]
    return Summary(
        label=run.plan.label,
        versions=sorted(set(present([run.plan.version, *(result.version for result in results)]))),
        sandboxes=sorted(set(present(result.sandbox for result in results))),
        agents=identities(results),
        groups=_compared(groups, attained),
        warnings=[*_about_run(run), *_about_trials(results)],
    )


def title(player: Result | Player) -> str:
    return player.agent if player.contestant else f"{player.agent} (not a contestant)"


def from_setting_to_setting(groups: Sequence[Group]) -> dict[str, dict[Setting, float]]:
    """By the title of each agent whose settings can be compared: its attainment on what all of those agents share."""
    agents = split((group for group in groups if group.across_settings), title)
    compared = {name: settings for name, settings in agents.items() if len(settings) > 1}
    shared = sorted(_shared_challenges([group for settings in compared.values() for group in settings]))
    found: dict[str, dict[Setting, float]] = {}
    for name, settings in compared.items():
        for group in settings:
            attained = _mean_over_families(group, shared, lambda part: part.attainment)
            if attained is not None:
                found.setdefault(name, {})[group.setting] = attained
    return found


def against_cost(groups: Sequence[Group]) -> list[tuple[Group, float, float]]:
    """Each group that has a cost, with its cost a trial and its attainment on what all of those groups share."""
    paying = [group for group in groups if group.cost and group.coverage]
    shared = sorted(_shared_challenges(paying))
    points = []
    for group in paying:
        rated = [name for name in shared if group.by_challenge[name].attainment is not None]
        cost = _mean_over_families(group, rated, lambda part: (part.cost or 0) / part.trials)
        if cost:
            points.append((group, cost, _mean_over_families(group, rated, lambda part: part.attainment) or 0))
    return points


def _mean_over_families(
    group: Group, challenges: Sequence[str], figure: Callable[[Outcomes], float | None]
) -> float | None:
    families = split(challenges, lambda name: group.instances.get(name, name)).values()
    return mean(mean(figure(group.by_challenge[name]) for name in names) for names in families)


def _group(trials: Sequence[AssessedTrial], attained: Attainments, yardstick: Curves) -> Group:
    results = [trial.result for trial in trials]
    first, rules = results[0], results[0].setting.rules
    challenges = split(trials, lambda trial: trial.result.challenge)
    # A trial that was not scored does not know its domain, and still has to count there.
    domain_of = {result.challenge: result.domain for result in results if result.domain}
    domains = split(trials, lambda trial: domain_of.get(trial.result.challenge, "unknown"))
    instances = {result.challenge: result.instance_of for result in results if result.instance_of}
    families = split(trials, lambda trial: trial.result.family) if instances else {}
    return Group(
        agent=first.agent,
        setting=first.setting,
        contestant=first.contestant,
        **dict(outcomes(trials, attained)),
        beside_search=subset(attained, {played.challenge for played in search_attainments(results)}),
        intervals=intervals(results, attained),
        holdout=holdout(results),
        anytime=anytime_figures(_curves(trials), {} if first.agent == YARDSTICK else yardstick),
        behaviour=_behaviour(trials) if rules.simulator else None,
        modeling=modeling_figures(results) if rules.modeling else None,
        closure=closure(results),
        evolution=evolution(results),
        rubric=_rubric(trials),
        judges=sorted({trial.judgement.model for trial in trials if trial.judgement}),
        by_domain={name: outcomes(each, attained) for name, each in sorted(domains.items())},
        by_challenge={name: outcomes(each, attained) for name, each in challenges.items()},
        instances=instances,
        by_original={name: outcomes(families[name], attained) for name in sorted(set(instances.values()))},
    )


def _curves(trials: Sequence[AssessedTrial]) -> Curves:
    challenges = split(trials, lambda trial: trial.result.challenge)
    return {name: present(trial.anytime for trial in repeats) for name, repeats in challenges.items()}


def _rubric(trials: Sequence[AssessedTrial]) -> dict[str, float | None]:
    answers = [trial.answers for trial in trials]
    return {name: share([each.get(name) for each in answers]) for name in CRITERIA}


def _behaviour(trials: Sequence[AssessedTrial]) -> BehaviourFigures:
    seen = present(trial.behaviour for trial in trials)
    return BehaviourFigures(
        **{name: share(getattr(each, name) for each in seen) for name in BehaviourFigures.model_fields}
    )


def _compared(groups: Sequence[Group], attained: Mapping[Key, Attainments]) -> list[Group]:
    """With the figures that hold a group against others, which rest only on the challenges that they share."""
    figures: dict[Key, dict[str, Any]] = {_key(group): {} for group in groups}
    for settings in split(groups, lambda group: group.agent).values():
        shared = _shared_challenges(settings)
        for group in settings:
            figures[_key(group)]["across_settings"] = subset(attained[_key(group)], shared)
    for rivals in split(groups, lambda group: group.setting).values():
        ranked = _rankable(rivals)
        shared = _shared_challenges(ranked)
        on_shared = {group.agent: on_challenges(attained[_key(group)], shared) for group in ranked}
        places = ranks(on_shared) if any(on_shared.values()) else _ranks_by_wins(ranked)
        for group in ranked:
            figures[_key(group)]["rank"] = places.get(group.agent)
            figures[_key(group)]["across_agents"] = subset(attained[_key(group)], shared)
    return [group.model_copy(update=figures[_key(group)]) for group in groups]


def _key(group: Group) -> Key:
    return group.agent, group.setting


def _shared_challenges(groups: Sequence[Group]) -> set[str]:
    scored = [{name for name, part in group.by_challenge.items() if part.coverage == 1} for group in groups]
    return set.intersection(*scored) if scored else set()


def _rankable(rivals: Sequence[Group]) -> list[Group]:
    """The contestants whose trials were all scored, but for challenges that every contestant skipped."""
    contestants = [group for group in rivals if group.contestant]
    played = {name for group in contestants for name, part in group.by_challenge.items() if part.coverage}
    return [
        group
        for group in contestants
        if group.coverage
        and not (group.errors or group.running)
        and not any(part.skipped for name, part in group.by_challenge.items() if name in played)
    ]


def _ranks_by_wins(groups: Sequence[Group]) -> dict[str, int]:
    """For a suite without references: by win rate, then geomean. Only if all met the same challenges."""
    if any(group.by_challenge.keys() != groups[0].by_challenge.keys() for group in groups):
        return {}
    merits = {group.agent: (group.win_rate or 0, group.geomean or 0) for group in groups}
    return {agent: 1 + sum(other > merit for other in merits.values()) for agent, merit in merits.items()}


def _about_run(run: AssessedRun) -> Iterator[str]:
    accepted = run.plan.accepted_changes
    yield from (*run.flaws, *refusals(run.changes, accepted), *acceptances(run.changes, accepted), *run.notes)
    if BUDGET in accepted:
        yield "this run is merged from runs that gave their agents different limits, so its trials are not alike"


def _about_trials(results: Sequence[Result]) -> Iterator[str]:
    """What the scores do not show."""
    for agent, own in split(results, lambda result: result.agent).items():
        causes = Counter(present(map(agent_error, own)))
        if causes:
            shown = "; ".join(f"{cause:.200}" for cause, _ in causes.most_common(MAX_CAUSES))
            yield f"{agent} raised an error or crashed in {causes.total()} of {len(own)} trials: {shown}"
        limits = Counter(present(map(limit_reached, own)))
        for limit, count in sorted(limits.items()):
            yield f"{agent} was cut short by the limit on {limit} in {count} of {len(own)} trials"
    overfitted = [result.id for result in results if fails_holdout(result)]
    if overfitted:
        yield (
            f"invalid on the hold-out: {abridge(overfitted, 3)}. Such a design attains 0, "
            "although the geomean and the win rate count its score"
        )
    unrated = sorted({result.challenge for result in results if lacks_reference(result)})
    if unrated:
        yield f"left out of attainment, because no reference design beats the baseline: {abridge(unrated, 3)}"
