"""The page's charts, as SVG. Matplotlib is imported only if a run has something to draw."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ..analysis.aggregates import present, split
from ..analysis.modeling import forecast
from ..analysis.runs import AssessedTrial
from ..analysis.summary import from_setting_to_setting, title
from ..schema.setting import Setting
from .tables import Report
from .text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CURVES = 60
MAX_POINTS = 600
WIDTH, HEIGHT, LEGEND_ROW = 4.2, 2.7, 0.19
"""In inches."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4e9c", "#8c6d31")
MARKERS = "os^DvPX"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a919c",
    "legend.frameon": False,
}

S = TypeVar("S")
T = TypeVar("T")
Point = tuple[float, float]
Points = Sequence[Point]
Pens = Mapping[str, dict[str, Any]]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: str


def charts(report: Report) -> list[Chart]:
    players = split(report.run.trials, lambda trial: title(trial.result))
    pens = {
        name: {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        for index, name in enumerate(sorted(players))
    }
    slopes = from_setting_to_setting(report.summary.groups)
    curves, claims, rewards = _collect(players, _curve), _collect(players, _claim), _collect(players, _reward)
    wanted = [
        (
            bool(slopes),
            "From L1 to L3",
            "Attainment as help is taken away, on the challenges that all these agents and settings share.",
            partial(_draw_slopes, slopes),
        ),
        (
            any(len(curve) > 2 for found in curves.values() for curve in found),
            "Best so far at L1",
            f"Thin lines are trials, at most {MAX_CURVES} an agent. Thick: the geomean of all.",
            partial(_draw_curves, curves),
        ),
        (
            bool(claims),
            "Predicted against measured at L3",
            "The baseline is dotted. Above the line: overestimates. Shaded: predicted wins that lost. "
            f"At most {MAX_POINTS} points an agent.",
            partial(_draw_claims, claims),
        ),
        (
            any(len(curve) > 3 for found in rewards.values() for curve in found),
            "Best reward so far",
            f"One line a trial, at most {MAX_CURVES} an agent.",
            partial(_draw_rewards, rewards),
        ),
    ]
    return [Chart(heading, caption, _svg(heading, draw, pens)) for needed, heading, caption, draw in wanted if needed]


def _collect(players: Mapping[str, Sequence[S]], find: Callable[[S], T | None]) -> dict[str, list[T]]:
    found = {name: present(map(find, items)) for name, items in players.items()}
    return {name: items for name, items in found.items() if items}


def _claim(trial: AssessedTrial) -> Point | None:
    claim = forecast(trial.result)
    return (claim.score, claim.predicted_score) if claim and claim.predicted_score else None


def _curve(trial: AssessedTrial) -> Points | None:
    """The best score by the share of the budget. It holds from each point to the next."""
    best = trial.anytime.best_so_far if trial.anytime else []
    if not best:
        return None
    budget = max(trial.result.submission_budget or 0, len(best))
    return [*((index / budget, score) for index, score in enumerate(best)), (1, best[-1])]


def _reward(trial: AssessedTrial) -> Points | None:
    ledger = trial.result.ledger
    if not (ledger and ledger.rewarded):
        return None
    points, spent = [(0.0, 0.0)], 0.0
    for step in ledger.steps:
        points.append((spent, step.best_reward or 0))
        spent += step.cost
    return [*points, (max(1, spent), points[-1][1])]


def _draw_slopes(slopes: Mapping[str, Mapping[Setting, float]], axes: "Axes", pens: Pens) -> list[str]:
    for name, points in slopes.items():
        axes.plot(
            [list(Setting).index(setting) for setting in points], list(points.values()), linewidth=2, **pens[name]
        )
    axes.set_xticks(range(len(Setting)), [f"{setting}\n{setting.rules.title}" for setting in Setting])
    axes.set(xlim=(-0.3, len(Setting) - 0.7), ylabel="attainment")
    highest = max(value for points in slopes.values() for value in points.values())
    axes.set_ylim(-0.03, max(1, highest) + 0.05)
    axes.axhline(1, color="#8a919c", linewidth=1, linestyle=":", zorder=1)
    return list(slopes)


def _draw_curves(curves: Mapping[str, Sequence[Points]], axes: "Axes", pens: Pens) -> list[str]:
    import numpy as np

    grid = np.linspace(0, 1, 101)
    for name, found in curves.items():
        _staircases(axes, found, pens[name]["color"], alpha=0.22)
        sampled = (curve[np.searchsorted(curve[:, 0], grid + 1e-9) - 1, 1] for curve in map(np.array, found))
        mean = np.exp(sum(map(np.log, sampled)) / len(found))
        axes.step(grid, mean, where="post", linewidth=2.4, color=pens[name]["color"], zorder=3)
    _budget_axis(axes, "submission budget used", "best score")
    _ratio_axis(axes, "y")
    return list(curves)


def _draw_rewards(curves: Mapping[str, Sequence[Points]], axes: "Axes", pens: Pens) -> list[str]:
    for name, found in curves.items():
        _staircases(axes, found, pens[name]["color"], alpha=0.7)
    _budget_axis(axes, "tool budget used", "best reward")
    axes.set_ylim(-0.02, 1.02)
    return list(curves)


def _draw_claims(claims: Mapping[str, Points], axes: "Axes", pens: Pens) -> list[str]:
    values = [1.0, *(value for points in claims.values() for point in points for value in point)]
    low, high = max(min(values), 1e-6) / 1.25, min(max(values), 1e6) * 1.25
    for name, points in claims.items():
        shown = points[:: 1 + (len(points) - 1) // MAX_POINTS]
        inside = [[min(max(value, low), high) for value in side] for side in zip(*shown, strict=True)]
        axes.plot(*inside, linestyle="", markersize=5, alpha=0.75, clip_on=False, **pens[name])
    axes.plot([low, high], [low, high], color="#8a919c", linewidth=1, zorder=1)
    axes.fill_between([low, 1], 1, high, color="#d55e00", alpha=0.07, linewidth=0)
    _ratio_axis(axes, "x")
    _ratio_axis(axes, "y")
    axes.set(xlim=(low, high), ylim=(low, high), xlabel="measured score", ylabel="predicted score")
    return list(claims)


def _staircases(axes: "Axes", curves: Sequence[Points], colour: str, alpha: float) -> None:
    for curve in curves[:: 1 + (len(curves) - 1) // MAX_CURVES]:
        axes.step(*zip(*curve, strict=True), where="post", linewidth=1, alpha=alpha, color=colour)


def _budget_axis(axes: "Axes", across: str, up: str) -> None:
    axes.set(xlim=(0, 1), xlabel=across, ylabel=up)
    axes.xaxis.set_major_formatter("{x:.0%}")


def _ratio_axis(axes: "Axes", which: str) -> None:
    """Logarithmic, with the baseline marked."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.set(**{f"{which}scale": "log"})
    (axes.axvline if which == "x" else axes.axhline)(1, color="#8a919c", linewidth=1, linestyle=":", zorder=1)
    low, high = axis.get_view_interval()
    steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 500 * low else (1,)
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]) if high < 3 * low else LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def _svg(heading: str, draw: Callable[["Axes", Pens], list[str]], pens: Pens) -> str:
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.transforms import Bbox

    # The browser draws the text, so a glyph that Matplotlib's own font lacks deserves no warning.
    with style.context(["default", STYLE | {"svg.hashsalt": heading}]), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(WIDTH, HEIGHT))
        axes = figure.add_axes((0.15, 0.17, 0.8, 0.8))
        names = sorted(draw(axes, pens))
        handles = [Line2D([], [], **pens[name]) for name in names]
        labels = [one_line(name, 44) for name in names]
        columns = max(1, 52 // (max(map(len, labels)) + 8))
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(-0.02, -0.2), ncols=columns)
        frame = Bbox([[0, -0.1 - LEGEND_ROW * math.ceil(len(names) / columns)], [WIDTH, HEIGHT]])
        text = io.StringIO()
        figure.savefig(
            text, format="svg", bbox_inches=frame, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return "<svg" + text.getvalue().partition("<svg")[2]
