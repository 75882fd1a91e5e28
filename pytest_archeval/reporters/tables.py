"""The tables of a report, as text. The terminal, Markdown and the page each lay them out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..analysis import rubric
from ..analysis.aggregates import split
from ..analysis.gates import Decision
from ..analysis.modeling import forecast, owes_model
from ..analysis.outcomes import FAR_ABOVE_REFERENCE, Outcomes, suspicious
from ..analysis.runs import AssessedRun, AssessedTrial
from ..analysis.summary import Group, Summary, title
from . import rows
from .rows import Row
from .text import NOTHING, number, one_line, percent

T = TypeVar("T")

_OPTIONAL = {"reward", "tokens", "cost", "geomean 95%", "win rate 95%", "÷ search", "built", "why no τ", "files"}
_OPTIONAL |= {"errors", "skipped"}
"""Columns that are left out when they hold nothing, or only counts of 0."""


@dataclass(frozen=True)
class Report:
    run: AssessedRun
    summary: Summary
    decision: Decision | None = None


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    left_out: int
    note: str

    @property
    def caption(self) -> str:
        return " ".join(
            filter(None, [self.note, f"{self.left_out:,} more rows are not shown." if self.left_out else ""])
        )


class Tables:
    """Each table has at most `limit` rows, and one without rows is None."""

    def __init__(self, report: Report, limit: int) -> None:
        self._trials, self._results = report.run.trials, report.run.brief_results
        self._groups, self._limit = report.summary.groups, limit

    def leaderboard(self) -> Table | None:
        groups = sorted(self._groups, key=lambda g: (g.setting, not g.contestant, g.rank is None, g.rank or 0))
        unranked = any(group.rank is None and group.contestant for group in groups)
        note = "A contestant with errors, or without a challenge that another was scored on, has no rank."
        return self._table("Leaderboard", groups, rows.leader, note if unranked else "")

    def trials(self) -> Table | None:
        def row(trial: AssessedTrial) -> Row:
            r = trial.result
            score = {"outcome": r.outcome, "score": number(r.score), "reward": number(r.reward)}
            names = {"challenge": r.challenge, "domain": r.domain or NOTHING, **rows.who(r)}
            return {**names, **score, "submissions": trial.submissions}

        return self._table("Trials", self._trials, row)

    def scores(self) -> Table | None:
        cells = (
            (name, title(group), group.setting, part)
            for group in self._groups
            for name, part in group.by_challenge.items()
        )
        settings = dict.fromkeys(sorted(group.setting.value for group in self._groups), NOTHING)
        return self._table(
            "Geomean by challenge",
            sorted(split(cells, lambda cell: cell[:2]).items()),
            lambda row: {
                "challenge": row[0][0],
                "agent": row[0][1],
                **settings,
                **{c[2].value: rows.brief(c[3]) for c in row[1]},
            },
        )

    def by_challenge(self) -> Table | None:
        return self._breakdown("challenge", lambda group: group.by_challenge)

    def by_domain(self) -> Table | None:
        several = len({name for group in self._groups for name in group.by_domain}) > 1
        return self._breakdown("domain", lambda group: group.by_domain) if several else None

    def explanations(self) -> Iterator[Table | None]:
        """How the agents worked in each setting."""
        yield self._of_groups(
            "Hold-out", rows.holdout, "The geomean on the scored workloads, and on the hold-out inputs."
        )
        note = "AUC is the mean best score over the submission budget. The rest are medians over trials that got there."
        yield self._of_groups("L1 trajectories", rows.anytime, note)
        yield self._of_groups("L2 behaviour", rows.behaviour, "The share of trials, before the first submission.")
        yield self._of_groups("L3 modelling", rows.modeling)
        yield self._of_groups("L3 funnel", rows.funnel, "The trials that reached each stage.")
        yield self._of_groups("Closure", rows.closure)
        yield self._of_groups("Evolution", rows.evolution)
        gaps = [(group, gap) for group in self._groups if group.closure for gap in group.closure.stage_gaps]
        yield self._table(
            "Paired stages",
            gaps,
            lambda p: {**rows.who(p[0]), "challenge": p[1].challenge, "partner": p[1].partner, "gap": number(p[1].gap)},
            "The partner's mean reward less the challenge's.",
        )

    def models(self) -> Iterator[Table | None]:
        yield self._table("Kendall's τ by challenge", list(filter(owes_model, self._results)), rows.tau)
        lost = [result for result in self._results if (each := forecast(result)) and each.lost]
        yield self._table("Predicted wins that lost", lost, rows.lost)

    def rubric(self) -> Table | None:
        def row(name: str) -> Row:
            judged = name in rubric.SEMANTIC
            cells = {
                f"{title(group)} {group.setting}": rubric.NOT_JUDGED if judged and value is None else percent(value)
                for group in self._groups
                for value in [group.rubric[name]]
            }
            return {"dimension": rubric.CRITERIA[name], "criterion": name + " (model-labelled)" * judged, **cells}

        judges = ", ".join(sorted({judge for group in self._groups for judge in group.judges}))
        note = "The share of yes among the trials to which a criterion applies." + f" Judge: {judges}." * bool(judges)
        return self._table("Rubric", list(rubric.CRITERIA) if self._groups else [], row, note)

    def alarms(self) -> Iterator[Table | None]:
        yield self._table(
            "Scores far above the reference design's",
            list(filter(suspicious, self._results)),
            lambda r: {"trial": r.id, "score": number(r.score), "reference": number(r.reference_score)},
            f"More than {FAR_ABOVE_REFERENCE} times the best known design. Check these for a shortcut.",
        )
        causes = split((r for r in self._results if not r.outcome.scored), lambda r: (r.outcome, r.detail))
        yield self._table(
            "Not scored",
            list(causes.values()),
            lambda same: {
                "trial": same[0].id + f" and {len(same) - 1} more" * (len(same) > 1),
                "outcome": same[0].outcome,
                "cause": same[0].detail,
            },
        )

    def _breakdown(self, kind: str, parts: Callable[[Group], Mapping[str, Outcomes]]) -> Table | None:
        cells = [(name, group, part) for group in self._groups for name, part in parts(group).items()]
        cells.sort(key=lambda cell: cell[0])
        return self._table(
            f"By {kind}", cells, lambda cell: {kind: cell[0], **rows.who(cell[1]), **rows.outcomes(cell[2])}
        )

    def _of_groups(self, heading: str, figures: Callable[[Group], Row | None], note: str = "") -> Table | None:
        found = [{**rows.who(group), **row} for group in self._groups if (row := figures(group))]
        return self._table(heading, found, dict, note)

    def _table(self, heading: str, items: Sequence[T], row: Callable[[T], Row], note: str = "") -> Table | None:
        if not (shown := [row(item) for item in items[: self._limit]]):
            return None
        headers = [
            name for name in shown[0] if name not in _OPTIONAL or any(each[name] not in (NOTHING, 0) for each in shown)
        ]
        cells = [[one_line(str(each[name])) for name in headers] for each in shown]
        return Table(heading, [one_line(name) for name in headers], cells, len(items) - len(shown), one_line(note, 400))
