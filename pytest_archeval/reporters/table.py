"""A table of text, which the terminal, Markdown and the pages each lay out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from ..analysis.runs import AssessedTrial
from ..schema.result import Result
from .meanings import MEANINGS
from .rows import Row
from .text import MAX_MESSAGE, NOTHING, one_line

T = TypeVar("T")

MAX_CELL = 160
_OPTIONAL = {
    *("rank", "95%", "shared", "search", "geomean 95%", "win rate 95%", "tokens", "cost"),
    *("invalid on hold-out", "agent errors", "cut short", "errors", "skipped", "running"),
    *("reference", "hold-out", "best known", "reward", "÷ search", "built", "baseline", "times better"),
    *("probe τ", "baseline error", "too wide", "why no τ", "file problems", "predicted baseline"),
    *("version", "model", "options", "program files", "date", "change", "agent changes"),
}
"""Columns that are left out when they hold nothing, or only counts of 0."""


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    trials: list[str | None]
    """For each row that is about one trial, its id."""
    left_out: int
    note: str

    @classmethod
    def of(
        cls,
        title: str,
        items: Sequence[T],
        row: Callable[[T], Row] = dict,  # type: ignore[assignment]
        note: str = "",
        limit: int | None = None,
        width: int = MAX_CELL,
    ) -> Self | None:
        """A row for each item, up to the limit. None without items."""
        shown = [row(item) for item in items[:limit]]
        if not shown:
            return None
        headers = [
            name for name in shown[0] if name not in _OPTIONAL or any(each[name] not in (NOTHING, 0) for each in shown)
        ]
        return cls(
            title=one_line(title),
            headers=[one_line(name) for name in headers],
            rows=[[one_line(str(each[name]), width) for name in headers] for each in shown],
            trials=[_trial_id(item) for item in items[:limit]],
            left_out=len(items) - len(shown),
            note=one_line(note, MAX_MESSAGE),
        )

    @property
    def caption(self) -> str:
        return " ".join(
            filter(None, [self.note, f"{self.left_out:,} more rows are not shown." if self.left_out else ""])
        )

    @property
    def meanings(self) -> dict[str, str]:
        """Of every column but those that are named after an agent or a run."""
        return {name: MEANINGS[name] for name in self.headers if name in MEANINGS}


def _trial_id(item: object) -> str | None:
    result = item.result if isinstance(item, AssessedTrial) else item
    return result.id if isinstance(result, Result) else None
