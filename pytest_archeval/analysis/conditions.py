"""The language of gates: `attainment>=0.7,L3.modeling.pass_rate>=0.5`."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from ..schema.documents import suggest
from ..schema.result import LIMIT_ENDINGS
from ..schema.setting import Setting
from ..schema.verdict import Outcome
from .rubric import CRITERIA
from .summary import Group

OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(
    r"(?:(?P<setting>L\d+)\.)?(?P<figure>[\w.-]+)\s*(?P<operator>[<>=]=|[<>])\s*"
    r"(?P<bound>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)",
    re.IGNORECASE,
)
_COUNTS = {
    "failures_by_outcome": [outcome.value for outcome in Outcome if outcome.hard_failure],
    "cut_short_by_limit": [*LIMIT_ENDINGS],
}
"""The dictionaries in a group that leave out a count of 0."""
_KEYS = {**_COUNTS, "rubric": [*CRITERIA]}
"""The keys of the dictionaries in a group that do not depend on the run."""


@dataclass(frozen=True)
class Condition:
    setting: Setting | None
    path: tuple[str, ...]
    operator: str
    bound: float

    def __str__(self) -> str:
        return f"{self.figure} {self.operator} {self.bound:.12g}"

    @property
    def figure(self) -> str:
        return ".".join(self.path)

    def holds(self, value: float | None) -> bool:
        return value is not None and bool(OPERATORS[self.operator](round(value, 12), self.bound))


def look_up(group: Group, path: tuple[str, ...]) -> float | None:
    node: Any = group
    for parent, name in pairwise(["", *path]):
        if isinstance(node, dict):
            node = node.get(name, 0 if name in _COUNTS.get(parent, ()) else None)
        else:
            node = getattr(node, name, None)
    return None if node is None else float(node)


def parse_gate(expression: str) -> list[Condition]:
    """Raises ValueError with the fix."""
    conditions = []
    for text in map(str.strip, expression.split(",")):
        match = _CONDITION.fullmatch(text)
        if not match or not math.isfinite(float(match["bound"])):
            raise ValueError(f"`{text:.80}` is not a condition: write FIGURE, one of >= <= > < ==, and a number")
        setting, bound = (match["setting"] or "").upper(), float(match["bound"])
        if setting and setting not in list(Setting):
            raise ValueError(f"there is no setting `{match['setting']}`: use L1, L2 or L3")
        path = _resolve(match["figure"])
        conditions.append(Condition(Setting(setting) if setting else None, path, match["operator"], bound))
    return conditions


def figures(annotation: Any = Group, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path of every number in a group. `*` stands for the name of a domain, challenge or tool."""
    if annotation in (int, float):
        yield path
    elif get_origin(annotation) is dict:
        for key in _KEYS.get(path[-1], "*"):
            yield from figures(get_args(annotation)[1], (*path, key))
    elif get_origin(annotation) is not list:
        for member in get_args(annotation):
            yield from figures(member, path)
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            for name, field in annotation.model_fields.items():
                yield from figures(field.annotation, (*path, name))


def _resolve(figure: str) -> tuple[str, ...]:
    """A figure's whole path, or the end of only one."""
    parts = tuple(figure.split("."))
    for path in figures():
        if len(path) == len(parts) and all(name in ("*", part) for name, part in zip(path, parts, strict=True)):
            return parts
    named = [path for path in figures() if "*" not in path]
    match [path for path in named if path[-len(parts) :] == parts]:
        case [path]:
            return path
        case []:
            names = [path[0] for path in named if len(path) == 1] + [".".join(path) for path in named if len(path) > 1]
            raise ValueError(f"there is no figure `{figure:.80}`: {suggest(figure[:80], names):.200}")
        case several:
            raise ValueError(f"`{figure}` is ambiguous: write {' or '.join('.'.join(path) for path in several)}")
