"""Turns a workload's description into the cache-line requests of each client."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any, NamedTuple

LINE = 64
ARENA = 1 << 26
CAPACITY = 1 << 32
PAGE = 1 << 21


class Request(NamedTuple):
    address: int
    write: bool


@dataclass(frozen=True)
class Array:
    """`span` bytes, visited `run` lines at a time. Visits are `stride` bytes apart, or at random if that is 0.

    A strided walk that reaches the end starts again one run further on, within the first `width` bytes of a stride.
    """

    stride: int = 0
    run: int = 1
    span: int = ARENA // 2
    width: int = 0
    writes: float = 0.0

    def requests(self, start: int, rng: random.Random) -> Iterator[Request]:
        for visit in count():
            if self.stride:
                lap, offset = divmod(visit * self.stride, self.span)
                offset += lap * self.run * LINE % (self.width or self.stride)
            else:
                offset = int(rng.random() * (self.span // LINE - self.run)) * LINE
            write = rng.random() < self.writes
            for line in range(self.run):
                yield Request(start + offset + line * LINE, write)


def clients(workload: dict[str, Any]) -> list[Iterator[Request]]:
    """Each client takes a line from each of its arrays in turn. No two arrays overlap, and each starts on a page."""
    rng = random.Random(workload["seed"])
    arenas = iter(sorted(range(0, CAPACITY, ARENA), key=lambda _: rng.random()))

    def place(array: Array) -> Iterator[Request]:
        start = next(arenas) + int(rng.random() * ((ARENA - array.span) // PAGE)) * PAGE
        return array.requests(start, random.Random(rng.random()))

    return [map(next, cycle([place(Array(**array)) for array in client["arrays"]])) for client in workload["clients"]]
