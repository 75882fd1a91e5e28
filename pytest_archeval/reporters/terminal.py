"""For the terminal: the tables that end a run, and one trial. The files hold what does not fit on a screen or two."""

import textwrap
from collections.abc import Iterable

from tabulate import tabulate

from ..analysis.aggregates import present
from ..analysis.gates import Decision
from .details import Details, Facts
from .headlines import by_agent, headline
from .table import Table
from .tables import Report, Tables
from .text import MAX_MESSAGE, clip, one_line, plain
from .timeline import Moment

MAX_ROWS = 40
MAX_ALARMS = 10


def render(report: Report) -> str:
    tables = Tables(report, MAX_ROWS)
    finest = next((each for each in present([tables.trials(), tables.scores()]) if not each.left_out), None)
    domains = tables.by_domain() if len(report.run.trials) > MAX_ALARMS else None
    everything = Tables(report, len(report.summary.groups))
    alarms = Tables(report, MAX_ALARMS).alarms()
    shown = [finest, domains, *tables.explanations(), *alarms, tables.agents(), everything.leaderboard()]
    headlines = "\n".join(f"{headline(groups)}." for groups in by_agent(report.summary.groups).values())
    blocks = [*map(table, present(shown)), headlines, report.origin]
    blocks += [f"warning: {one_line(each, MAX_MESSAGE)}" for each in report.summary.warnings]
    if report.decision:
        blocks.append(gate(report.decision))
    return "\n\n".join(filter(None, blocks))


def table(each: Table) -> str:
    return f"{each.title}\n{tabulate(each.rows, each.headers, disable_numparse=True)}\n{each.caption}".rstrip()


def gate(decision: Decision) -> str:
    lines = [
        f"  {'ok  ' if check.passed else 'FAIL'}  {one_line(check.text, MAX_MESSAGE)}" for check in decision.checks
    ]
    lines += [f"  note  {one_line(note, MAX_MESSAGE)}" for note in decision.notes]
    return "\n".join([f"Gate {'passed' if decision.passed else 'FAILED'}", *lines])


def trial(details: Details, limit: int) -> str:
    """Texts are cut to the limit, but the final design never is."""
    blocks = [facts([*details.facts, *details.further_facts], limit), *map(table, details.tables)]
    blocks += [f"Final design: {one_line(name)}\n{_quoted(plain(file.text))}" for name, file in details.design.items()]
    blocks += [f"With it: {one_line(file.name)}\n{_quoted(clip(file.text, limit))}" for file in details.other_files]
    lines = []
    for each in details.revisions:
        lines.append(f"Submission {each.number}{' (final)' * each.final}: {each.verdict}: {each.change}")
        lines += [_quoted(clip(text, limit)) for text in (each.log, each.diff) if text]
    return "\n\n".join(filter(None, [*blocks, "\n".join(lines), moments(details.moments, limit)]))


def facts(known: Facts, limit: int) -> str:
    return "\n".join(f"{name:<17}" + clip(text, limit).replace("\n", "\n" + " " * 15 + "| ") for name, text in known)


def moments(timeline: Iterable[Moment], limit: int) -> str:
    lines = []
    for moment in timeline:
        lines.append(f"{moment.time:7.1f} s  {moment.kind} {moment.heading}")
        if moment.body:
            lines.append(_quoted(clip(moment.body, limit)))
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """So that no line of an agent's passes for one of ours."""
    return textwrap.indent(text.rstrip(), " " * 11 + "| ", lambda _: True)
