"""How long a schedule takes under link contention, and how long any schedule must take.

python3 timing.py FABRIC.json SCHEDULE.json
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Fabric = dict[str, Any]
BYTES_PER_US = 1000
"""Of one GB/s."""


def measure(fabric: Fabric, steps: list[Any]) -> dict[str, float]:
    time = sum(fabric["barrier_us"] + step_us(fabric, step) for step in steps)
    bound = bound_us(fabric)
    return {"time_us": time, "bound_us": bound, "times_bound": time / bound, "steps": len(steps)}


def step_us(fabric: Fabric, step: list[Any]) -> float:
    """Blocks are equal flows that share links fairly, so the last to arrive is one that crosses the busiest link."""
    links = fabric["links"]
    carried: Counter[int] = Counter()
    longest: dict[int, float] = {}
    for _, sender, receiver, blocks in step:
        route = fabric["routes"][sender][receiver] if blocks else []
        latency = sum(links[link]["latency_us"] for link in route)
        for link in route:
            carried[link] += len(blocks)
            longest[link] = max(longest.get(link, 0), latency)
    times = [longest[link] + _sending_us(fabric, count, links[link]["gb_per_s"]) for link, count in carried.items()]
    return max(times, default=0.0)


def bound_us(fabric: Fabric) -> float:
    """The time that the links between islands need for what must cross them, without barriers and latency."""
    ranks, per_rank = fabric["ranks"], fabric["blocks_per_rank"]
    whole, reducing = ranks * per_rank, fabric["collective"] == "allreduce"
    bounds = []
    for island_of in _islands(fabric):
        members = Counter(island_of[rank] for rank in range(ranks))
        if len(members) == 1:
            break
        inward, outward = dict.fromkeys(island_of.values(), 0.0), dict.fromkeys(island_of.values(), 0.0)
        for link in fabric["links"]:
            if island_of[link["from"]] != island_of[link["to"]]:
                outward[island_of[link["from"]]] += link["gb_per_s"]
                inward[island_of[link["to"]]] += link["gb_per_s"]
        for island, count in members.items():
            bounds.append(_sending_us(fabric, whole if reducing else count * per_rank, outward[island]))
            bounds.append(_sending_us(fabric, whole if reducing else whole - count * per_rank, inward[island]))
        # A block reaches n islands in no fewer than n - 1 transfers, and its sum is gathered in as many again.
        transfers = (len(members) - 1) * (2 if reducing else 1)
        bounds.append(_sending_us(fabric, transfers * whole, sum(outward[island] for island in members)))
    return max(bounds)


def _islands(fabric: Fabric) -> Iterator[dict[Any, Any]]:
    """The island of each rank and switch: first each alone, then joined by ever slower links."""
    links = fabric["links"]
    island_of = {link[end]: link[end] for link in links for end in ("from", "to")}
    yield island_of
    for link in sorted(links, key=lambda link: -link["gb_per_s"]):
        kept, joined = island_of[link["from"]], island_of[link["to"]]
        if kept != joined:
            island_of = {node: kept if island == joined else island for node, island in island_of.items()}
            yield island_of


def _sending_us(fabric: Fabric, blocks: int, gb_per_s: float) -> float:
    return float(blocks * fabric["block_bytes"] / (gb_per_s * BYTES_PER_US))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(json.dumps(measure(*(json.loads(Path(name).read_bytes()) for name in sys.argv[1:]))))
