"""Hand out items one at a time, the longest first, so that none waits behind another while a worker idles."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

STAY_WITHIN = 2
"""A worker stays with its challenge, whose simulator is warm, unless an item more than this times as long waits."""


def choose(pending: Sequence[tuple[str, float]], warm: str | None, taken: Collection[str]) -> int:
    """Of challenges and seconds, the longest first: the position of the one for a worker that last ran `warm`.

    Among equals it prefers a challenge that no other worker has `taken`.
    """
    longest, free = pending[0][1], None
    for position, (challenge, seconds) in enumerate(pending):
        if seconds * STAY_WITHIN < longest:
            break
        if challenge == warm:
            return position
        if free is None and seconds == longest and challenge not in taken:
            free = position
    return free or 0


class LongestFirst(LoadScheduling):  # type: ignore[misc]
    """Needs workers that start an item without waiting to know the next one."""

    def __init__(self, config: pytest.Config, log: Any, seconds: Callable[[str], float]) -> None:
        super().__init__(config, log)
        self._seconds = seconds
        self._warm: dict[Any, str] = {}
        self._waiting: list[tuple[str, float]] = []
        """The challenge and the expected seconds of each item in `pending`."""

    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():
                return
            self.collection: list[str] = next(iter(self.node2collection.values()))
            self._queue(range(len(self.collection)))
        for node in self.nodes:
            self.check_schedule(node)

    def mark_test_pending(self, item: str) -> None:
        self._queue([self.collection.index(item)])
        self.schedule()

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if self.pending and node in self.node2collection and not (node.shutting_down or self.node2pending[node]):
            position = choose(self._waiting, self._warm.pop(node, None), set(self._warm.values()))
            self._warm[node] = self._waiting.pop(position)[0]
            self.node2pending[node].append(self.pending.pop(position))
            node.send_runtest_some(self.node2pending[node])

    def _queue(self, indices: Sequence[int]) -> None:
        self.pending[:] = sorted([*self.pending, *indices], key=lambda index: -self._seconds(self.collection[index]))
        nodeids = (self.collection[index] for index in self.pending)
        self._waiting = [(nodeid.partition("::")[0], self._seconds(nodeid)) for nodeid in nodeids]
