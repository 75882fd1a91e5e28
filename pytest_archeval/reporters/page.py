"""`index.html`: one file, which loads nothing else. Its script only chooses what is shown."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from ..analysis.aggregates import present, split
from ..analysis.outcomes import fails_holdout, suspicious
from ..analysis.runs import AssessedTrial
from ..analysis.summary import Group
from ..schema.setting import Setting
from . import datatables, markup, rows
from .details import Details
from .diagnosis import Category, category, why
from .drawing import Chart
from .headlines import by_agent, headline, rivals
from .heatmap import Cell, cell
from .markup import address
from .tables import Report
from .text import MAX_MESSAGE, NOTHING, number, one_line

MAX_CHALLENGES = 300
MAX_DETAILED = 500
HUGE_RUN, MAX_DETAILED_IF_HUGE = 2000, 25
"""The details of a huge run are only a sample in any case, and those of each trial cost a call of git."""
MAX_EVENTS = 2000
MAX_CHARACTERS = 24_000_000
"""Of the details of all trials together. Only if they do not fit are the longest texts cut."""
SHORTEST_CUT = 400

TRIAL_FIELDS = [
    *("id", "challenge", "instance", "agent", "setting", "repeat", "result"),
    *("attainment", "score", "hold-out", "best known", "submissions", "cost", "why"),
]


@dataclass(frozen=True)
class SettingLine:
    """How one agent did in one setting."""

    group: Group
    attainment: str
    remarks: list[str]
    counts: dict[Category, int]


@dataclass(frozen=True)
class ChallengeLine:
    name: str
    domain: str
    instances: int
    best_known: str
    comparison: str
    """The address at which its trials stand side by side."""
    cells: list[tuple[Group, Cell | None, str]]
    """Each with its address."""


def render(report: Report, charts: Sequence[Chart], wanted: Sequence[str] = ()) -> str:
    """The details of the trials whose ids contain one of `wanted` are the last to be left out."""
    tables, trials = report.tables, report.run.trials
    agents = by_agent(report.summary.groups)
    listed = [_listed(trial) for trial in trials]
    counts = Counter(map(itemgetter(*map(TRIAL_FIELDS.index, ("agent", "setting", "result"))), listed))
    challenges = split(trials, lambda trial: trial.result.family)
    details = _details(_chosen(trials, wanted))
    return markup.render(
        "run.html.jinja",
        report=report,
        ids={row[0] for row in listed},
        agents=agents,
        headlines={
            headline(groups): [_setting_line(group, report.summary.groups, counts) for group in groups]
            for groups in agents.values()
        },
        challenges=len(challenges),
        heat=_heat_map(challenges, [group for groups in agents.values() for group in groups]),
        marks=rows.BRIEF_MARKS,
        charts=charts,
        alarms=present(tables.alarms()),
        figures=present([tables.leaderboard(), *tables.explanations(), tables.rubric(), tables.agents()]),
        folded=present(
            [tables.by_domain(), tables.by_challenge(), tables.by_instance(), tables.designs, *tables.models]
        ),
        max_message=MAX_MESSAGE,
        categories=list(Category),
        detailed=len(details),
        data={"fields": TRIAL_FIELDS, "trials": listed, "details": details, "library": datatables.source()},
    )


def _listed(trial: AssessedTrial) -> list[object]:
    """The values of TRIAL_FIELDS."""
    result, spent = trial.result, trial.spent
    figures = result.attainment, result.score, result.holdout and result.holdout.score, result.best_known
    return [
        *(result.id, result.family, result.challenge, result.agent, result.setting, result.repeat),
        category(result),
        *(figure and round(figure, 4) for figure in figures),
        *(trial.submissions, spent and spent.cost, why(trial)),
    ]


def _setting_line(
    group: Group, groups: Sequence[Group], counts: Mapping[tuple[str, Setting, Category], int]
) -> SettingLine:
    row, others = rows.leader(group), rivals(group, groups)
    remarks = {
        f"95% interval {row['95%']}": row["95%"] != NOTHING,
        f"rank {group.rank} of {others + 1}": group.rank and others and not _tied(group, groups),
        f"shares rank {group.rank}": _tied(group, groups),
        f"{len(group.by_family)} challenge{'s' * (len(group.by_family) > 1)}": True,
        f"cost {row['cost']}": row["cost"] != NOTHING,
    }
    found = {each: counts.get((group.agent, group.setting, each), 0) for each in Category}
    return SettingLine(
        group=group,
        attainment=rows.attainment(group, ".2f"),
        remarks=[remark for remark in remarks if remarks[remark]],
        counts={each: count for each, count in found.items() if count},
    )


def _tied(group: Group, groups: Sequence[Group]) -> bool:
    return bool(group.rank) and sum((other.setting, other.rank) == (group.setting, group.rank) for other in groups) > 1


def _heat_map(challenges: Mapping[str, Sequence[AssessedTrial]], groups: Sequence[Group]) -> list[ChallengeLine]:
    domains = {name: max(trial.result.domain or "" for trial in trials) for name, trials in challenges.items()}
    lines = []
    for name in sorted(challenges, key=lambda name: (domains[name], name))[:MAX_CHALLENGES]:
        results = [trial.result for trial in challenges[name]]
        played = split(challenges[name], lambda trial: (trial.result.agent, trial.result.setting))
        cells = [_heat_cell(name, group, played.get((group.agent, group.setting), [])) for group in groups]
        best = sorted(set(present(result.best_known for result in results)))
        span = "–".join(dict.fromkeys(number(score, ".2f") for score in best[:1] + best[-1:]))
        first = min(results, key=lambda result: not result.contestant)
        instances = len({result.challenge for result in results if result.instance_of})
        comparison = address("compare", first.id)
        lines.append(ChallengeLine(name, one_line(domains[name]), instances, span or NOTHING, comparison, cells))
    return lines


def _heat_cell(challenge: str, group: Group, trials: Sequence[AssessedTrial]) -> tuple[Group, Cell | None, str]:
    if not trials:
        return group, None, ""
    if len(trials) == 1:
        return group, cell(group.by_family[challenge], why(trials[0])), address("trial", trials[0].result.id)
    refuted = next((why(trial) for trial in trials if fails_holdout(trial.result)), "")
    target = address("trials", challenge=challenge, agent=group.agent, setting=group.setting)
    return group, cell(group.by_family[challenge], refuted), target


def _chosen(trials: Sequence[AssessedTrial], wanted: Sequence[str]) -> list[AssessedTrial]:
    """The trials whose details the page holds, with those first that a reader is most likely to look for."""
    asked_for = {trial.result.id for part in wanted for trial in trials if part in trial.result.id}

    def need(trial: AssessedTrial) -> tuple[object, ...]:
        result = trial.result
        failed = not result.outcome.valid or fails_holdout(result)
        return result.id not in asked_for, not suspicious(result), result.repeat, not failed

    count = MAX_DETAILED_IF_HUGE + len(asked_for) if len(trials) > HUGE_RUN else MAX_DETAILED
    return sorted(trials, key=need)[: min(count, MAX_DETAILED)]


def _details(trials: Sequence[AssessedTrial]) -> dict[str, str]:
    """The markup of each trial, by its id. Those that are larger than their share divide what the others leave."""
    found, large = {}, []
    for trial in trials:
        text = _render_trial(Details(trial, MAX_EVENTS), sys.maxsize)
        if len(text) <= MAX_CHARACTERS // len(trials):
            found[trial.result.id] = text
        else:
            large.append((trial, len(text)))
    room = MAX_CHARACTERS - sum(map(len, found.values()))
    needed = sum(size for _, size in large)
    for trial, size in large:
        if room > 0:
            text = found[trial.result.id] = _fitted(trial, room * size // needed)
            room, needed = room - len(text), needed - size
    return found


def _fitted(trial: AssessedTrial, room: int) -> str:
    """The final design is never cut, so a trial may take more than its room."""
    details, limit = Details(trial, MAX_EVENTS), sys.maxsize
    while len(text := _render_trial(details, limit)) > room and limit > SHORTEST_CUT:
        limit = max(min(limit, room) // 4, SHORTEST_CUT)
    return text


def _render_trial(details: Details, limit: int) -> str:
    return markup.render("trial.html.jinja", details=details, limit=limit, cut=limit < sys.maxsize)
