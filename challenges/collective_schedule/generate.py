"""Draws uneven fabrics of four kinds, each with a collective to run on it. Seed 0 gives the shipped ones."""

import heapq
import json
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from adapters.generation.instance import Instance

from adapters.collective.simulator.timing import Fabric, bound_us

Node = int | str
"""A rank's number, or a switch's name."""
Cable = tuple[Node, Node, float, float]
"""Its two ends, and the GB/s and microseconds of the link in each direction."""


@dataclass(frozen=True)
class Technology:
    """What the fabrics of one challenge have in common. A pair is a range to draw from."""

    ranks: tuple[int, int] = (18, 26)
    blocks_per_rank: int = 8
    local_gb_per_s: float = 200
    network_gb_per_s: float = 50
    barrier_us: float = 2.0
    slow_share: float = 0.2
    """Of the cables, which run at a quarter or a half of their speed."""
    bound_us: tuple[float, float] = (70, 220)
    """The blocks get the size that gives this bandwidth bound."""


def tree(draw: random.Random, ranks: int, technology: Technology) -> list[Cable]:
    """Servers with one port each, under leaf switches whose links to the spine are oversubscribed."""
    network = technology.network_gb_per_s
    cables: list[Cable] = []
    leaves = draw.choice([2, 3])
    for number, server in enumerate(_groups(draw, ranks, 2, 4)):
        cables += [(rank, f"server{number}", technology.local_gb_per_s / 2, 0.2) for rank in server]
        cables.append((f"server{number}", f"leaf{number % leaves}", network, 0.4))
    return cables + [(f"leaf{leaf}", "spine", network * draw.choice([1, 1.5]), 0.5) for leaf in range(leaves)]


def rails(draw: random.Random, ranks: int, technology: Technology) -> list[Cable]:
    """Servers with a fast switch inside. Most ranks also have a port, on the rail for their place in the server."""
    cables: list[Cable] = []
    for number, server in enumerate(_groups(draw, ranks, 3, 6)):
        cables += [(rank, f"server{number}", technology.local_gb_per_s, 0.2) for rank in server]
        connected = [(rail, rank) for rail, rank in enumerate(server[:4]) if rail == 0 or draw.random() < 0.8]
        cables += [(rank, f"rail{rail}", technology.network_gb_per_s, 0.6) for rail, rank in connected]
    return cables


def torus(draw: random.Random, ranks: int, technology: Technology) -> list[Cable]:
    """Four columns of ranks. The links along a row are faster, and some that close a ring are missing."""
    rows, network = max(3, ranks // 4), technology.network_gb_per_s
    cables: list[Cable] = []
    for row, column in product(range(rows), range(4)):
        if column < 3 or draw.random() < 0.7:
            cables.append((4 * row + column, 4 * row + (column + 1) % 4, 2 * network, 0.3))
        if row < rows - 1 or draw.random() < 0.7:
            cables.append((4 * row + column, 4 * ((row + 1) % rows) + column, network, 0.4))
    return cables


def dragonfly(draw: random.Random, ranks: int, technology: Technology) -> list[Cable]:
    """Fully connected groups of ranks, with one long cable between each two groups."""
    groups, network = _groups(draw, ranks, 3, 6), technology.network_gb_per_s
    local = technology.local_gb_per_s / 3
    cables: list[Cable] = [(a, b, local, 0.3) for group in groups for a, b in combinations(group, 2)]
    return cables + [(draw.choice(a), draw.choice(b), network, 1.0) for a, b in combinations(groups, 2)]


Kind = Callable[[random.Random, int, Technology], list[Cable]]
Job = tuple[Kind, str]
"""A kind of fabric, and a collective."""
JOBS: list[Job] = [
    (tree, "allreduce"),
    (rails, "allreduce"),
    (torus, "allreduce"),
    (dragonfly, "allreduce"),
    (tree, "allreduce"),
    (rails, "allreduce"),
    (tree, "allgather"),
    (rails, "allgather"),
]
"""A greedy AllGather comes close to the bound, so most jobs are AllReduces."""


def draw_fabric(draw: random.Random, kind: Kind, collective: str, technology: Technology) -> Fabric:
    cables = kind(draw, draw.randint(*technology.ranks), technology)
    ranks = len({end for cable in cables for end in cable[:2] if isinstance(end, int)})
    slow = draw.sample(range(len(cables)), round(technology.slow_share * len(cables)))
    # Ranks are numbered as a job's scheduler happened to hand them out.
    names: dict[Node, Node] = dict(enumerate(draw.sample(range(ranks), ranks)))
    links = []
    for number, (a, b, speed, latency) in enumerate(cables):
        speed /= draw.choice([2, 2, 4]) if number in slow else 1
        for start, end in ((a, b), (b, a)):
            ends = {"from": names.get(start, start), "to": names.get(end, end)}
            links.append(ends | {"gb_per_s": round(speed, 1), "latency_us": latency})
    fabric = {
        "collective": collective,
        "ranks": ranks,
        "blocks_per_rank": technology.blocks_per_rank,
        "block_bytes": 1,
        "barrier_us": technology.barrier_us,
        "links": links,
        "routes": [_routes(draw, links, rank, ranks) for rank in range(ranks)],
    }
    size = draw.uniform(*technology.bound_us) / bound_us(fabric)
    return fabric | {"block_bytes": 256 * max(1, round(size / 256))}


def _groups(draw: random.Random, ranks: int, smallest: int, largest: int) -> list[range]:
    """As many whole groups as fit."""
    groups = [range(draw.randint(smallest, largest))]
    while (start := groups[-1].stop) + smallest <= ranks:
        groups.append(range(start, min(ranks, start + draw.randint(smallest, largest))))
    return groups


def _routes(draw: random.Random, links: list[dict[str, Any]], sender: int, ranks: int) -> list[list[int]]:
    """The route of least latency to each rank. Chance breaks ties, as a switch's hash would."""
    found: dict[Node, list[int]] = {}
    frontier: list[tuple[float, float, list[int]]] = [(0, 0, [])]
    while frontier:
        latency, _, route = heapq.heappop(frontier)
        node = links[route[-1]]["to"] if route else sender
        if node in found:
            continue
        found[node] = route
        for number, link in enumerate(links):
            if link["from"] == node:
                heapq.heappush(frontier, (round(latency + link["latency_us"], 6), draw.random(), [*route, number]))
    return [found[rank] for rank in range(ranks)]


def draw_technology(draw: random.Random) -> Technology:
    network, barrier, fewest = draw.choice([25, 50, 100]), draw.choice([1.0, 2.0, 3.0, 5.0]), draw.randint(14, 20)
    return Technology(
        ranks=(fewest, fewest + 8),
        blocks_per_rank=draw.choice([6, 8]),
        local_gb_per_s=network * draw.choice([3, 4, 6, 9]),
        network_gb_per_s=network,
        barrier_us=barrier,
        slow_share=draw.choice([0.1, 0.2, 0.3]),
        bound_us=(draw.choice([25, 35, 50]) * barrier, draw.choice([80, 110, 140]) * barrier),
    )


def write_fabrics(instance: Instance, directory: str, technology: Technology, jobs: list[Job]) -> list[str]:
    """Returns a table's row for each."""
    draw = random.Random(f"{directory} {instance.seed}")
    rows = []
    for number, (kind, collective) in enumerate(jobs, start=1):
        fabric = draw_fabric(draw, kind, collective, technology)
        text = json.dumps(fabric, separators=(",", ":"))
        instance.path(f"{directory}/{number}_{kind.__name__}_{collective}.json").write_text(text + "\n")
        rows.append(f"| {kind.__name__} | {collective} | {fabric['ranks']} | {bound_us(fabric):.0f} |")
    return rows


def describe(technology: Technology, scored: list[str]) -> str:
    fewest, most = technology.ranks
    lines = [
        "# The fabrics",
        "",
        "The samples here, the scored fabrics and the hold-out are separate draws of the same kinds and collectives.",
        f"Each has about {fewest} to {most} ranks, with {technology.blocks_per_rank} blocks for each rank.",
        f"{technology.slow_share:.0%} of the cables run at a half or a quarter of their speed, in both directions.",
        "The size of a block gives a `bound_us` of {:g} to {:g}.".format(*technology.bound_us),
        "",
        *(f"- `{kind.__name__}`: {kind.__doc__}" for kind in (tree, rails, torus, dragonfly)),
        "",
        "| Scored fabric | Collective | Ranks | `bound_us` |",
        "| --- | --- | --- | --- |",
        *scored,
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    instance = Instance()
    technology, jobs = Technology() if instance.public else draw_technology(instance.chance), JOBS
    if instance.quick:
        technology, jobs = replace(technology, ranks=(13, 15), blocks_per_rank=8), JOBS[:2]
    scored = write_fabrics(instance, "workloads", technology, jobs)
    write_fabrics(instance, "holdout", technology, jobs)
    write_fabrics(instance, "evidence", technology, jobs)
    instance.path("evidence/fabrics.md").write_text(describe(technology, scored))


if __name__ == "__main__":
    main()
