"""The tables of a report, as text. The terminal, Markdown and the page each lay them out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..analysis import rubric
from ..analysis.aggregates import split
from ..analysis.gates import Decision
from ..analysis.modeling import forecast, owes_model
from ..analysis.outcomes import FAR_ABOVE_REFERENCE, Outcomes, suspicious
from ..analysis.runs import AssessedRun
from ..analysis.summary import Group, Summary, title
from ..schema.result import AgentIdentity
from . import rows
from .designs import describe_designs
from .headlines import in_order, rivals
from .meanings import RUBRIC_QUESTIONS
from .rows import Row
from .table import MAX_CELL, Table
from .text import NOTHING, number, one_line, percent

T = TypeVar("T")

MAX_ROWS = 200
MAX_DESIGN = 480


@dataclass(frozen=True)
class Report:
    run: AssessedRun
    summary: Summary
    decision: Decision | None = None

    @cached_property
    def tables(self) -> "Tables":
        """As `summary.md` and the page show them."""
        return Tables(self, MAX_ROWS)

    @property
    def origin(self) -> str:
        """What made the run, as far as it is stored."""
        summary = self.summary
        facts = {
            "Label": summary.label,
            "pytest-archeval": ", ".join(summary.versions),
            "Sandbox": ", ".join(summary.sandboxes),
        }
        return one_line(" ".join(f"{name}: {text}." for name, text in facts.items() if text), 400)


class Tables:
    """Each table has at most `limit` rows, and one without rows is None."""

    def __init__(self, report: Report, limit: int) -> None:
        self._trials, self._results = report.run.trials, report.run.brief_results
        self._groups, self._limit = report.summary.groups, limit
        self._agents = report.summary.agents

    def leaderboard(self) -> Table | None:
        def row(group: Group) -> Row:
            return {"rank": group.rank if group.rank and rivals(group, groups) else NOTHING, **rows.leader(group)}

        groups = in_order(self._groups)
        places = [(group.setting, group.rank) for group in groups if group.rank]
        notes = {
            "Attainment is 0 at the baseline and 1 at the best known design.": True,
            "Under search is what that agent attains, and after a / what this one does on the same challenges.": any(
                group.beside_search for group in groups
            ),
            "Agents share a rank where these trials cannot separate them.": len(set(places)) < len(places),
            "Ranks rest on the shared challenges.": any(rows.leader(group)["shared"] != NOTHING for group in groups),
            "≥ counts each trial that was not scored as 0.": any(0 < group.coverage < 1 for group in groups),
            "A contestant has no rank if it has errors, skipped what another played, or shares no challenge.": any(
                group.rank is None and group.contestant and rivals(group, groups) for group in groups
            ),
        }
        return self._table("Leaderboard", groups, row, " ".join(note for note in notes if notes[note]))

    def agents(self) -> Table | None:
        known = [(name, each) for name, found in self._agents.items() for each in found if each != AgentIdentity()]
        return self._table("Agents", known, lambda pair: rows.identity(*pair))

    def trials(self) -> Table | None:
        return self._table("Trials", self._trials, rows.trial)

    @cached_property
    def designs(self) -> Table | None:
        """If not all fit, the first repeats."""
        submitted = sorted((trial for trial in self._trials if trial.result.final), key=lambda t: t.result.repeat)
        shown = sorted(submitted[: self._limit], key=lambda trial: trial.result.challenge)
        lines = describe_designs(shown)
        results = [trial.result for trial in (*shown, *submitted[self._limit :])]
        note = "Knobs on which the designs of a challenge differ come first. Code is named by its length and digest."
        return self._table("Designs chosen", results, lambda r: rows.design(r, lines[r.id]), note, MAX_DESIGN)

    def scores(self) -> Table | None:
        cells: dict[tuple[str, str], dict[str, str]] = {}
        unplayed = dict.fromkeys(sorted(group.setting.value for group in self._groups), NOTHING)
        for group in self._groups:
            for name, part in group.by_family.items():
                row = cells.setdefault((name, title(group)), {"challenge": name, "agent": title(group), **unplayed})
                row[group.setting.value] = rows.brief(part)
        return self._table("Attainment by challenge", [cells[key] for key in sorted(cells)], dict, rows.BRIEF_MARKS)

    def by_challenge(self) -> Table | None:
        return self._breakdown("challenge", lambda group: group.by_family)

    def by_instance(self) -> Table | None:
        return self._breakdown("instance", lambda group: {name: group.by_challenge[name] for name in group.instances})

    def by_domain(self) -> Table | None:
        several = len({name for group in self._groups for name in group.by_domain}) > 1
        return self._breakdown("domain", lambda group: group.by_domain) if several else None

    def explanations(self) -> Iterator[Table | None]:
        """Further figures of each agent in each setting, and how it worked."""
        note = "On the challenges that were scored in all of the agent's settings."
        yield self._of_groups("Settings compared", self._across_settings, note)
        note = "The geomean on the scored workloads and on the hold-out. Designs that are invalid there are in neither."
        yield self._of_groups("Hold-out", rows.holdout, note)
        note = "Score AUC is the mean best score over the submission budget. Counts and times are medians."
        yield self._of_groups("L1 trajectories", rows.anytime, note)
        yield self._of_groups("L2 behaviour", rows.behaviour, "The share of trials, before the first submission.")
        yield self._of_groups("L3 modelling", rows.modeling, "The τ, errors and widths are medians.")
        yield self._of_groups("L3 funnel", rows.funnel, "The trials that reached each stage.")
        yield self._of_groups("Closure", rows.closure, "Reward AUC is the mean best reward over the tool budget.")
        yield self._of_groups("Evolution", rows.evolution)
        gaps = [(group, gap) for group in self._groups if group.closure for gap in group.closure.stage_gaps]
        yield self._table("Paired stages", gaps, lambda pair: rows.stage_gap(*pair))

    @cached_property
    def models(self) -> list[Table | None]:
        owing = list(filter(owes_model, self._results))
        forecasts = [(result, forecast(result)) for result in owing]
        predicted = [result for result, claim in forecasts if claim]
        lost = [result for result, claim in forecasts if claim and claim.lost]
        return [
            self._table("Kendall's τ by challenge", owing, rows.tau),
            self._table("Predicted and measured, beside the baseline", predicted, rows.prediction),
            self._table("Predicted wins that lost", lost, rows.lost),
        ]

    def rubric(self) -> Table | None:
        def row(name: str) -> Row:
            judged = name in rubric.SEMANTIC
            cells = {}
            for group in self._groups:
                value = group.rubric[name]
                text = rubric.NOT_JUDGED if judged and value is None else percent(value)
                cells[f"{title(group)} {group.setting}"] = text
            question = rubric.SEMANTIC[name] if judged else RUBRIC_QUESTIONS[name]
            criterion = name + " (model-labelled)" * judged
            return {"dimension": rubric.CRITERIA[name], "question": question, "criterion": criterion, **cells}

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

    def _across_settings(self, group: Group) -> Row | None:
        """Only for an agent whose settings differ in their challenges. For any other, the leaderboard says it."""
        siblings = [each for each in self._groups if each.agent == group.agent]
        if len(siblings) > 1 and group.across_settings and any(rows.is_part(g.across_settings, g) for g in siblings):
            return {
                "challenges": group.across_settings.challenges,
                "attainment": number(group.across_settings.attainment),
            }
        return None

    def _breakdown(self, kind: str, parts: Callable[[Group], Mapping[str, Outcomes]]) -> Table | None:
        cells = [(name, group, part) for group in self._groups for name, part in parts(group).items()]
        cells.sort(key=lambda cell: cell[0])
        return self._table(
            f"By {kind}", cells, lambda cell: {kind: cell[0], **rows.who(cell[1]), **rows.outcomes(cell[2])}
        )

    def _of_groups(self, heading: str, figures: Callable[[Group], Row | None], note: str = "") -> Table | None:
        candidates = [(group, figures(group)) for group in self._groups]
        found = [{**rows.who(group), **row} for group, row in candidates if row]
        return self._table(heading, found, dict, note)

    def _table(
        self, heading: str, items: Sequence[T], row: Callable[[T], Row], note: str = "", width: int = MAX_CELL
    ) -> Table | None:
        return Table.of(heading, items, row, note, self._limit, width)
