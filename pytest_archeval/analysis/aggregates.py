"""Aggregates that are None, never 0, when there is nothing to aggregate. They pass over missing values."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..schema.events import Usage
from ..verifier import scoring

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def geomean(values: Iterable[float | None]) -> float | None:
    known = present(values)
    return scoring.geomean(known) if known else None


def mean(values: Iterable[float | None]) -> float | None:
    known = present(values)
    return statistics.fmean(known) if known else None


def median(values: Iterable[float | None]) -> float | None:
    known = present(values)
    return statistics.median(known) if known else None


def share(flags: Iterable[bool | None]) -> float | None:
    known = present(flags)
    return sum(known) / len(known) if known else None


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    known = present(usages)
    return Usage.total(known) if known else None


def present(values: Iterable[T | None]) -> list[T]:
    return [value for value in values if value is not None]


def split(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
