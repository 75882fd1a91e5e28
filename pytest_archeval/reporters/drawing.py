"""Charts as SVG, for a page and as files. Matplotlib is imported only if there is something to draw."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import escape

from ..sandbox.cache import write_atomically
from .text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, HEIGHT, LEGEND_ROW = 4.2, 2.7, 0.19
"""In inches."""
GREY = "#8a919c"
COLOURS = ("#1f84c4", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8e6cc0", "#a07f3c")
MARKERS = "os^DvPX"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "legend.frameon": False,
}
_LINK = re.compile(r'<a xlink:href="(\d+)"[^>]*>')

Pens = Mapping[str, dict[str, Any]]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Canvas:
    axes: "Axes"
    pens: Pens
    """The colour and the marker of each agent."""
    labels: list[str] = field(default_factory=list)

    def label(self, name: str, address: str | None = None) -> str:
        """The `url` for a point or a line. It then shows its name under the pointer, and leads to the address."""
        target = f' href="{escape(address)}"' if address else ""
        self.labels.append(f"<a{target}><title>{escape(one_line(name))}</title>")
        return str(len(self.labels) - 1)

    def attainment_axis(self, values: Iterable[float]) -> None:
        self.axes.set(ylim=(-0.04, max([1, *values]) + 0.1), ylabel="attainment")
        self.axes.axhline(1, color=GREY, linewidth=1, linestyle=":", zorder=1)


def pens_for(agents: Iterable[str]) -> Pens:
    return {
        name: {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        for index, name in enumerate(sorted(set(agents)))
    }


def chart(title: str, caption: str, pens: Pens, draw: Callable[[Canvas], Iterable[str]]) -> Chart:
    """`draw` returns the agents for the legend."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.transforms import Bbox

    # The browser draws the text, so a glyph that Matplotlib's own font lacks deserves no warning.
    with style.context(["default", STYLE | {"svg.hashsalt": title}]), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(WIDTH, HEIGHT))
        canvas = Canvas(figure.add_axes((0.15, 0.17, 0.8, 0.8)), pens)
        names = sorted(draw(canvas))
        handles = [Line2D([], [], **pens[name]) for name in names]
        labels = [one_line(name, 44) for name in names]
        columns = max(1, 52 // (max(map(len, labels)) + 8))
        canvas.axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(-0.02, -0.2), ncols=columns)
        frame = Bbox([[0, -0.15 - LEGEND_ROW * math.ceil(len(names) / columns)], [WIDTH, HEIGHT]])
        text, metadata = io.StringIO(), dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", bbox_inches=frame, transparent=True, metadata=metadata)
    content = _LINK.sub(lambda found: canvas.labels[int(found[1])], text.getvalue().partition("<svg")[2])
    return Chart(title, caption, f'<svg style="background: white" aria-label="{escape(title)}"{content}')


def write_charts(charts: Mapping[str, Chart | None], directory: Path) -> None:
    """As `charts/<name>.svg` beside the page. The file of a chart that has nothing to draw any more is removed."""
    for name, each in charts.items():
        path = directory / "charts" / f"{name}.svg"
        if each:
            write_atomically(path, each.svg.replace('<a href="#', '<a href="../index.html#'))
        else:
            path.unlink(missing_ok=True)
