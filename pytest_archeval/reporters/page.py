"""`index.html`: one file without a script, which loads nothing else."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import jinja2

from ..analysis.aggregates import present, split
from ..analysis.outcomes import Outcomes, suspicious
from ..analysis.runs import AssessedTrial
from ..analysis.summary import title
from .charts import charts
from .rows import BRIEF_MARKS, brief
from .tables import Report, Tables
from .text import MAX_MESSAGE, clip, number, one_line, standing
from .timeline import Moment, facts, timeline

MAX_ROWS = 300
MAX_TIMELINES = 200
HUGE_RUN, SAMPLE_TIMELINES = 2000, 50
"""The timelines of a run of more trials are only a sample in any case, and each costs a call of git."""
MAX_EVENTS = 400
MIN_TEXT, MAX_TEXT = 300, 3000
MARKUP = 200
"""The characters that an event takes beside its text."""
MAX_CHARACTERS = 6_000_000
"""Of all timelines together. The more events there are, the shorter each text is cut."""
DEEPEST_COLOUR = 3
"""The inverse of the score at which the heat map's orange saturates. Its blue does at an attainment of 1."""


@dataclass(frozen=True)
class Cell:
    text: str
    kind: str
    strength: int
    hint: str
    trial: str | None


@dataclass(frozen=True)
class Story:
    trial: AssessedTrial
    facts: list[tuple[str, str]]
    moments: list[Moment]


def render(report: Report) -> str:
    tables, groups = Tables(report, MAX_ROWS), report.summary.groups
    stories = sorted(_stories(report), key=lambda story: story.trial.result.id)
    links = split((story.trial.result for story in stories), lambda r: (r.challenge, r.agent, r.setting))
    domains = {result.challenge: result.domain for result in report.run.brief_results if result.domain}
    names = sorted({name for group in groups for name in group.by_challenge}, key=lambda n: (domains.get(n, ""), n))
    heat = {
        name: [
            _cell(
                group.by_challenge.get(name),
                next((r.id for r in links.get((name, group.agent, group.setting), [])), None),
            )
            for group in groups
        ]
        for name in names[:MAX_ROWS]
    }
    return _template().render(
        report=report,
        leading=present([tables.leaderboard(), *tables.alarms()]),
        details=present([*tables.explanations(), tables.rubric(), tables.agents()]),
        folded=present([tables.by_domain(), tables.by_challenge(), tables.designs(), *tables.models()]),
        marks=BRIEF_MARKS,
        max_message=MAX_MESSAGE,
        players=split(groups, title),
        challenges=len(names),
        domains=domains,
        heat=heat,
        charts=charts(report),
        stories=stories,
    )


def _stories(report: Report) -> Iterator[Story]:
    """If not all fit, first the suspicious scores and then the first repeats, failures before valid designs."""
    trials = sorted(
        report.run.trials, key=lambda t: (not suspicious(t.result), t.result.repeat, t.result.outcome.valid)
    )
    room = MAX_CHARACTERS
    shown = trials[: SAMPLE_TIMELINES if len(trials) > HUGE_RUN else MAX_TIMELINES]
    for index, trial in enumerate(shown):
        if room > 0:
            moments = list(timeline(trial.directory, MAX_EVENTS))
            limit = max(MIN_TEXT, room // (len(shown) - index) // max(1, len(moments)) - MARKUP)
            moments = [replace(each, body=clip(each.body, min(limit, MAX_TEXT))) for each in moments]
            room -= sum(len(moment.body) + MARKUP for moment in moments)
            yield Story(trial, list(facts(trial, MAX_TEXT)), moments)


def _cell(part: Outcomes | None, trial: str | None) -> Cell | None:
    if not part:
        return None
    counts = [
        ("valid", part.valid),
        *part.failures_by_outcome.items(),
        ("invalid on the hold-out", part.invalid_on_holdout),
        ("RUNNING", part.running),
        ("ERROR", part.errors),
        ("SKIPPED", part.skipped),
    ]
    hint = ", ".join(f"{count} {name}" for name, count in counts if count)
    text = brief(part)
    if not part.valid:
        return Cell(text, text, 0, hint, trial)
    if part.geomean:
        hint = f"geomean {number(part.geomean)}; {hint}"
    if part.invalid_on_holdout == part.valid:
        return Cell(text, "failed", 0, hint, trial)
    depth = math.log(part.geomean or 1, DEEPEST_COLOUR)
    if part.attainment is not None:
        depth = part.attainment or min(depth, 0)
    return Cell(text, "win" if depth > 0 else "loss", round(100 * min(1, abs(depth)) ** 0.7), hint, trial)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters.update(line=one_line, standing=standing, player=title)
    return environment.from_string(Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8"))
