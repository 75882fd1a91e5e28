"""`trials.csv`: one row for each trial."""

import csv
import io
import re
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter

from ..analysis.outcomes import agent_error, limit_reached
from ..analysis.runs import AssessedTrial
from .tables import Report
from .text import MAX_MESSAGE, one_line

# Where the comma is the decimal mark, a spreadsheet also begins a cell after each semicolon.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[ "]*[-+=@\uff0d\uff0b\uff1d\uff20])')


def _stored(*names: str) -> dict[str, Callable[[AssessedTrial], object]]:
    return {name: attrgetter(f"result.{name}") for name in names}


def _spent(name: str) -> Callable[[AssessedTrial], object]:
    return lambda trial: getattr(trial.spent, name, None)


COLUMNS: dict[str, Callable[[AssessedTrial], object]] = {
    **_stored("id", "challenge", "domain", "agent", "setting", "repeat", "seed", "outcome", "attainment", "score"),
    "holdout_outcome": lambda trial: trial.result.holdout and trial.result.holdout.outcome,
    "holdout_score": lambda trial: trial.result.holdout and trial.result.holdout.score,
    **_stored("reference_score", "reference_holdout_score", "search_score", "reward"),
    "tau": lambda trial: trial.result.modeling and trial.result.modeling.tau,
    "probe_tau": lambda trial: trial.result.modeling and trial.result.modeling.probe_tau,
    "submissions": attrgetter("submissions"),
    **{name: _spent(name) for name in ("steps", "tokens", "cost")},
    **_stored("seconds"),
    "cut_short": lambda trial: limit_reached(trial.result),
    "agent_error": lambda trial: agent_error(trial.result),
    **_stored("detail", "instance_of"),
}


def render(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for trial in report.run.trials:
        values = [column(trial) for column in COLUMNS.values()]
        writer.writerow([_as_text(value) if value and isinstance(value, str) else value for value in values])
    return text.getvalue()


@lru_cache
def _as_text(value: str) -> str:
    """The apostrophe keeps a spreadsheet from running the text as a formula."""
    return _FORMULA.sub("'", one_line(value, MAX_MESSAGE))
