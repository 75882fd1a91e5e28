"""The tables that end a run. The files hold what does not fit on a screen or two."""

from tabulate import tabulate

from ..analysis.aggregates import present
from ..analysis.gates import Decision
from .tables import Report, Table, Tables
from .text import MAX_MESSAGE, one_line

MAX_ROWS = 40
MAX_ALARMS = 10


def render(report: Report) -> str:
    tables = Tables(report, MAX_ROWS)
    finest = next((each for each in present([tables.trials(), tables.scores()]) if not each.left_out), None)
    domains = tables.by_domain() if len(report.run.trials) > MAX_ALARMS else None
    everything = Tables(report, len(report.summary.groups))
    alarms = Tables(report, MAX_ALARMS).alarms()
    shown = [finest, domains, *tables.explanations(), *alarms, tables.agents(), everything.leaderboard()]
    blocks = [*map(table, present(shown)), report.origin]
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
