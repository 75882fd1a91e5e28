"""The charts of a run."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..analysis.aggregates import split
from ..analysis.modeling import forecast
from ..analysis.runs import AssessedTrial
from ..analysis.summary import Group, against_cost, from_setting_to_setting, title
from ..schema.result import Result
from ..schema.setting import Setting
from .drawing import GREY, Canvas, Chart, Pens, chart, pens_for
from .markup import address
from .tables import Report
from .text import dollars

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CURVES = 40
MAX_POINTS = 150

T = TypeVar("T")
Point = tuple[float, float]
Points = Sequence[Point]
Players = Mapping[str, Sequence[AssessedTrial]]
"""The trials of each agent, by its title."""


def run_charts(report: Report) -> dict[str, Chart | None]:
    """By the name of its file. None where the run has nothing to draw."""
    players = split(report.run.trials, lambda trial: title(trial.result))
    pens, groups = pens_for(players), report.summary.groups
    return {
        "settings": _settings(groups, pens),
        "cost": _cost(groups, pens),
        "best-score": _best_score(players, pens),
        "predictions": _predictions(players, pens),
        "best-reward": _best_reward(players, pens),
    }


def _settings(groups: Sequence[Group], pens: Pens) -> Chart | None:
    slopes = from_setting_to_setting(groups)

    def draw(canvas: Canvas) -> list[str]:
        for name, points in slopes.items():
            places = [list(Setting).index(setting) for setting in points]
            canvas.axes.plot(places, list(points.values()), linewidth=2, color=pens[name]["color"])
            labels = [canvas.label(f"{name} attains {value:.2f} at {setting}") for setting, value in points.items()]
            canvas.axes.scatter(places, list(points.values()), zorder=3, urls=labels, **pens[name])
        canvas.axes.set_xticks(range(len(Setting)), [f"{setting}\n{setting.rules.title}" for setting in Setting])
        canvas.axes.set_xlim(-0.3, len(Setting) - 0.7)
        canvas.attainment_axis(value for points in slopes.values() for value in points.values())
        return list(slopes)

    caption = "Attainment as help is taken away, on the challenges that all these agents and settings share."
    return chart("From L1 to L3", caption, pens, draw) if slopes else None


def _cost(groups: Sequence[Group], pens: Pens) -> Chart | None:
    points = against_cost(groups)

    def draw(canvas: Canvas) -> set[str]:
        for group, cost, attained in points:
            name = f"{title(group)} attains {attained:.2f} at {group.setting} for {dollars(cost)} a trial"
            label = canvas.label(name, address("trials", agent=group.agent, setting=group.setting))
            canvas.axes.scatter([cost], [attained], zorder=3, urls=[label], **pens[title(group)])
        for place, together in split(points, lambda point: point[1:]).items():
            settings = ", ".join(sorted({group.setting for group, _, _ in together}))
            canvas.axes.annotate(settings, place, xytext=(5, 3), textcoords="offset points")
        canvas.axes.set(xlim=(0, 1.2 * max(cost for _, cost, _ in points)), xlabel="US dollars a trial")
        canvas.attainment_axis(attained for _, _, attained in points)
        return {title(group) for group, _, _ in points}

    caption = (
        "Up and to the left is better. It rests on the challenges that all these agents and settings share. "
        "An agent that has no known cost is left out."
    )
    return chart("Attainment against cost", caption, pens, draw) if points else None


def _best_score(players: Players, pens: Pens) -> Chart | None:
    curves = _collect(players, _score_curve)

    def draw(canvas: Canvas) -> list[str]:
        import numpy as np

        grid = np.linspace(0, 1, 101)
        for name, found in curves.items():
            _staircases(canvas, found, pens[name]["color"], alpha=0.25)
            steps = (np.array(curve) for _, curve in found)
            sampled = (curve[np.searchsorted(curve[:, 0], grid + 1e-9) - 1, 1] for curve in steps)
            mean = np.exp(sum(map(np.log, sampled)) / len(found))
            label = canvas.label(f"{name}: the geomean of {len(found):,} trials")
            canvas.axes.step(grid, mean, where="post", linewidth=2.4, color=pens[name]["color"], zorder=3, url=label)
        _budget_axis(canvas.axes, "submission budget used", "best score")
        _ratio_axis(canvas.axes, "y")
        return list(curves)

    caption = (
        f"The score on the scored workloads, with the baseline dotted. A thin line is a trial (at most {MAX_CURVES} an "
        "agent) and leads to it. A thick line is the geomean of all."
    )
    tried_again = any(
        trial.anytime and len(trial.anytime.best_so_far) > 1 for trials in players.values() for trial in trials
    )
    return chart("Best so far at L1", caption, pens, draw) if tried_again else None


def _best_reward(players: Players, pens: Pens) -> Chart | None:
    curves = _collect(players, _reward_curve)

    def draw(canvas: Canvas) -> list[str]:
        for name, found in curves.items():
            _staircases(canvas, found, pens[name]["color"], alpha=0.7)
        _budget_axis(canvas.axes, "tool budget used", "best reward")
        canvas.axes.set_ylim(-0.02, 1.02)
        return list(curves)

    caption = f"A line is a trial (at most {MAX_CURVES} an agent) and leads to it."
    grows = any(len(curve) > 3 for found in curves.values() for _, curve in found)
    return chart("Best reward so far", caption, pens, draw) if grows else None


def _predictions(players: Players, pens: Pens) -> Chart | None:
    claims = _collect(players, _claim)

    def draw(canvas: Canvas) -> list[str]:
        axes = canvas.axes
        values = [1.0, *(value for found in claims.values() for _, point in found for value in point)]
        low, high = max(min(values), 1e-6) / 1.25, min(max(values), 1e6) * 1.25
        for name, found in claims.items():
            shown = _sample(found, MAX_POINTS)
            labels = [_label(canvas, result, f": predicted {y:.3g}, measured {x:.3g}") for result, (x, y) in shown]
            across, up = ([min(max(point[side], low), high) for _, point in shown] for side in (0, 1))
            axes.scatter(across, up, s=22, alpha=0.75, clip_on=False, zorder=3, urls=labels, **pens[name])
        axes.plot([low, high], [low, high], color=GREY, linewidth=1, zorder=1)
        axes.fill_between([low, 1], 1, high, color="#d55e00", alpha=0.1, linewidth=0)
        _ratio_axis(axes, "x")
        _ratio_axis(axes, "y")
        axes.set(xlim=(low, high), ylim=(low, high), xlabel="measured score", ylabel="predicted score")
        return list(claims)

    caption = (
        f"A point is a trial (at most {MAX_POINTS} an agent) and leads to it. Above the line the agent expected too "
        "much. In the shaded corner it expected to beat the dotted baseline, and lost."
    )
    return chart("Predicted against measured at L3", caption, pens, draw) if claims else None


def _collect(players: Players, find: Callable[[AssessedTrial], T | None]) -> dict[str, list[tuple[Result, T]]]:
    found = {name: [(trial.result, find(trial)) for trial in trials] for name, trials in players.items()}
    known = {name: [(result, item) for result, item in pairs if item is not None] for name, pairs in found.items()}
    return {name: pairs for name, pairs in known.items() if pairs}


def _claim(trial: AssessedTrial) -> Point | None:
    claim = forecast(trial.result)
    return (claim.score, claim.predicted_score) if claim and claim.predicted_score else None


def _score_curve(trial: AssessedTrial) -> Points | None:
    """The best score by the share of the budget. It holds from each point to the next."""
    best = trial.anytime.best_so_far if trial.anytime else []
    if not best:
        return None
    budget = max(trial.result.submission_budget or 0, len(best))
    gains = [(index / budget, score) for index, score in enumerate(best) if not index or score > best[index - 1]]
    return [*gains, (1, best[-1])]


def _reward_curve(trial: AssessedTrial) -> Points | None:
    ledger = trial.result.ledger
    if not (ledger and ledger.rewarded):
        return None
    points, spent = [(0.0, 0.0)], 0.0
    for step in ledger.steps:
        points.append((spent, step.best_reward or 0))
        spent += step.cost
    return [*points, (max(1, spent), points[-1][1])]


def _sample(items: Sequence[T], limit: int) -> Sequence[T]:
    return items[:: 1 + (len(items) - 1) // limit]


def _label(canvas: Canvas, result: Result, figures: str = "") -> str:
    name = f"{result.challenge}, {result.agent}, {result.setting}, repeat {result.repeat}"
    return canvas.label(name + figures, address("trial", result.id))


def _staircases(canvas: Canvas, curves: Sequence[tuple[Result, Points]], colour: str, alpha: float) -> None:
    from matplotlib.cbook import pts_to_poststep
    from matplotlib.collections import LineCollection

    shown = _sample(curves, MAX_CURVES)
    stairs = [pts_to_poststep(*zip(*curve, strict=True)).T for _, curve in shown]
    labels = [_label(canvas, result) for result, _ in shown]
    canvas.axes.add_collection(LineCollection(stairs, linewidths=1, alpha=alpha, colors=colour, urls=labels))


def _budget_axis(axes: "Axes", across: str, up: str) -> None:
    axes.set(xlim=(0, 1), xlabel=across, ylabel=up)
    axes.xaxis.set_major_formatter("{x:.0%}")


def _ratio_axis(axes: "Axes", which: str) -> None:
    """Logarithmic, with the baseline marked."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.set(**{f"{which}scale": "log"})
    (axes.axvline if which == "x" else axes.axhline)(1, color=GREY, linewidth=1, linestyle=":", zorder=1)
    low, high = axis.get_view_interval()
    steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 500 * low else (1,)
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]) if high < 3 * low else LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")
