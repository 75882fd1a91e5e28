"""`archeval history`: each agent's figures over runs, as a table and as a page."""

from collections.abc import Sequence
from pathlib import Path

from ..analysis.aggregates import split
from ..analysis.releases import Release, Releases
from ..analysis.summary import title
from ..sandbox.cache import write_atomically
from ..schema.documents import abridge
from ..schema.setting import Setting
from . import markup, rows
from .drawing import Canvas, Chart, Pens, chart, pens_for, write_charts
from .heatmap import cell
from .rows import Row
from .table import Table
from .text import MAX_MESSAGE, NOTHING, number, one_line

MAX_TICKS = 6
_FIGURES = ["trials", "geomean", "win rate", "hard failures", "invalid on hold-out", "errors", "skipped", "cost"]


def table(history: Releases) -> Table | None:
    note = "An agent's figures rest on the challenges that all of its runs share, each with the best reference of any."
    return Table.of("History", [release for series in history.series for release in series], _row, note)


def publish(history: Releases, directory: Path) -> None:
    pens = pens_for(title(series[0].group) for series in history.series)
    settings = split(history.series, lambda series: series[0].group.setting)
    charts = {f"history-{each}": _chart(history.runs, settings.get(each, []), pens) for each in Setting}
    write_charts(charts, directory)
    page = markup.render(
        "history.html.jinja",
        history=history,
        table=table(history),
        charts=list(filter(None, charts.values())),
        title=title,
        cell=cell,
        marks=rows.BRIEF_MARKS,
        max_message=MAX_MESSAGE,
    )
    write_atomically(directory / "index.html", page)


def _row(release: Release) -> Row:
    group, figures = release.group, rows.leader(release.group)
    certainty = " (clear)" if release.clear else " (may be chance)" if release.change else ""
    return {
        **rows.who(group),
        "run": release.run,
        "date": release.started[:10] if release.started else NOTHING,
        "attainment": figures["attainment"],
        "95%": figures["95%"],
        "change": number(release.change, "+.3f") + certainty,
        "challenges": len(group.by_family),
        **{name: figures[name] for name in _FIGURES},
        "agent changes": abridge(release.agent_changes, 3) or NOTHING,
    }


def _chart(runs: Sequence[str], all_series: Sequence[Sequence[Release]], pens: Pens) -> Chart | None:
    known = [release for series in all_series for release in series if release.group.attainment is not None]
    agents = split(known, lambda release: title(release.group))

    def draw(canvas: Canvas) -> list[str]:
        axes, highest = canvas.axes, []
        for name, series in agents.items():
            places, values = [runs.index(each.run) for each in series], [each.group.attainment or 0 for each in series]
            labels = [canvas.label(f"{name} attains {rows.attainment(each.group)} in {each.run}") for each in series]
            axes.plot(places, values, linewidth=2, color=pens[name]["color"])
            axes.scatter(places, values, zorder=3, urls=labels, **pens[name])
            highest += values
            for place, span in zip(places, (each.group.intervals for each in series), strict=True):
                if span and span.attainment_low is not None and span.attainment_high is not None:
                    axes.vlines(place, span.attainment_low, span.attainment_high, pens[name]["color"], alpha=0.4)
                    highest.append(span.attainment_high)
        ticks = range(len(runs))[:: 1 + (len(runs) - 1) // MAX_TICKS]
        axes.set_xticks(ticks, [one_line(runs[place], 44 // len(ticks)) for place in ticks])
        axes.set(xlim=(-0.5, len(runs) - 0.5), xlabel="run")
        canvas.attainment_axis(highest)
        return list(agents)

    if not known:
        return None
    setting = known[0].group.setting
    caption = "Attainment from run to run. A thin bar is the 95% interval, and the best known design is dotted."
    return chart(f"{setting}, {setting.rules.title}", caption, pens, draw)
