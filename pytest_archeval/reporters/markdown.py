"""`summary.md`, which fits a CI job's summary."""

import re

from ..analysis.aggregates import present
from .headlines import by_agent, headline
from .table import Table
from .tables import Report
from .text import MAX_MESSAGE, one_line

# All that can begin markup, a link, an emoji or a mention. An underscore within a word begins nothing.
_ACTIVE = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def render(report: Report) -> str:
    tables, blocks = report.tables, ["# archeval"]
    if report.origin:
        blocks.append(escape(report.origin))
    blocks += [f"**{escape(headline(groups))}**" for groups in by_agent(report.summary.groups).values()]
    decision = report.decision
    if decision:
        lines = [f"- {'ok' if check.passed else '**FAIL**'}: {escape(check.text)}" for check in decision.checks]
        lines += [f"- note: {escape(note)}" for note in decision.notes]
        blocks += [f"## Gate {'passed' if decision.passed else 'failed'}", "\n".join(lines)]
    blocks += [f"**Warning:** {escape(warning)}" for warning in report.summary.warnings]
    outcomes = [tables.leaderboard(), tables.agents(), *tables.alarms(), tables.by_domain(), tables.by_challenge()]
    details = [
        tables.by_instance(),
        *tables.explanations(),
        *tables.models,
        tables.rubric(),
        tables.trials(),
        tables.designs,
    ]
    shown = present([*outcomes, *details])
    blocks += map(_table, shown)
    meanings = {name: text for table in shown for name, text in table.meanings.items()}
    if meanings:
        lines = [f"- {escape(name)}: {escape(meanings[name])}" for name in sorted(meanings, key=str.lower)]
        blocks += ["## What the columns mean", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """One line that a Markdown renderer shows as it is. The zero-width space keeps `@` from linking."""
    line = _ACTIVE.sub(r"\\\g<0>", one_line(text, MAX_MESSAGE))
    return re.sub(r"<(?!= )", "&lt;", line.replace("&", "&amp;")).replace("@", "@&ZeroWidthSpace;")


def _table(table: Table) -> str:
    rows = [table.headers, ["---"] * len(table.headers), *table.rows]
    lines = "\n".join(f"| {' | '.join(map(escape, row))} |" for row in rows)
    return f"## {table.title}\n\n{lines}\n\n{escape(table.caption)}".rstrip()
