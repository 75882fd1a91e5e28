"""Print the most that any policy can score in `cache_replacement`: `python -m tools.traces.belady`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from math import inf
from statistics import geometric_mean

from adapters.replay.workspace import events
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.verifier.pool import VerifierPool
from tools.traces.windows import first_counted

WAYS = 16


def fewest_misses(trace: Sequence[events.Event], start: int, sets: int) -> int:
    """Belady's rule with bypass: keep the lines that are needed soonest. Misses count from the event `start`.

    A hit in the warm-up gains nothing, and neither does the hit of a writeback, which can allocate the line anew.
    """
    accesses = [(index, event) for index, event in enumerate(trace) if event.what > events.NOTHING]
    next_need: dict[int, float] = {}
    needed_at = {}
    for index, event in reversed(accesses):
        needed_at[index] = next_need.get(event.address, inf)
        next_need[event.address] = index if index >= start and event.what != events.WRITEBACK else inf
    cache: dict[int, dict[int, float]] = defaultdict(dict)
    misses = 0
    for index, event in accesses:
        lines = cache[event.address // events.LINE_BYTES % sets]
        writeback = event.what == events.WRITEBACK
        misses += index >= start and not writeback and event.address not in lines
        lines[event.address] = needed_at[index]
        if len(lines) > WAYS:
            candidates = [line for line in lines if not (writeback and line == event.address)]
            del lines[max(candidates, key=lines.__getitem__)]
    return misses


def main() -> None:
    challenge = Challenge.load(SUITE / "challenges/cache_replacement", Adapters())
    sets = challenge.card.parameters["llc_sets"]
    assert isinstance(sets, int)
    with VerifierPool() as verifiers:
        for split in ("workloads", "holdout"):
            gains = []
            for entry, lru in verifiers.verifier(challenge).baseline(split).workloads.items():
                name = json.loads((challenge.directory / entry).read_text())["trace"]
                trace = list(events.read(SUITE / "adapters/replay/workloads" / name))
                start = first_counted(name.removesuffix(".events.xz"), trace)
                gains.append(lru["llc_misses"] / fewest_misses(trace, start, sets))
            print(f"{split}: {geometric_mean(gains):.3f}")


if __name__ == "__main__":
    main()
