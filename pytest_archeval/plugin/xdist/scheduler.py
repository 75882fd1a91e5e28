"""Hand out items one at a time, the longest first, so that none waits behind another while a worker idles."""

from collections.abc import Callable, Collection, Sequence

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


class LongestFirst:
    """The items that wait, and the challenge that each worker last ran."""

    def __init__(self, describe: Callable[[str], tuple[str, float]]) -> None:
        """`describe` gives the challenge and the expected seconds of an item's id."""
        self._describe = describe
        self._warm: dict[object, str] = {}
        self._waiting: list[tuple[str, float]] = []

    def refill(self, nodeids: Sequence[str]) -> list[int]:
        """Returns their positions in the order in which they now wait."""
        items = [self._describe(nodeid) for nodeid in nodeids]
        order = sorted(range(len(items)), key=lambda position: -items[position][1])
        self._waiting = [items[position] for position in order]
        return order

    def take(self, worker: object) -> int:
        """Remove the item that this worker should run next, and return where it waited."""
        position = choose(self._waiting, self._warm.pop(worker, None), set(self._warm.values()))
        self._warm[worker] = self._waiting.pop(position)[0]
        return position
