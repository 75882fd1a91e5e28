"""Aggregates that are None, never 0, when there is nothing to aggregate. They pass over missing values."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..verifier import scoring

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def geomean(values: Iterable[float | None]) -> float | None:
    return scoring.geomean(known) if (known := present(values)) else None


def mean(values: Iterable[float | None]) -> float | None:
    return statistics.fmean(known) if (known := present(values)) else None


def median(values: Iterable[float | None]) -> float | None:
    return statistics.median(known) if (known := present(values)) else None


def share(flags: Iterable[bool | None]) -> float | None:
    return sum(known) / len(known) if (known := present(flags)) else None


def present(values: Iterable[T | None]) -> list[T]:
    return [value for value in values if value is not None]


def split(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
