"""Fills steps of a fixed length greedily: the nearest senders first, and the rarest blocks first."""

from itertools import groupby, permutations

SLOTS = (60,)
"""The lengths of a step to try, in barriers."""
POLITENESS = (False,)
"""Whether a rank declines a block that a nearer rank has or is about to get."""


def schedule(fabric):
    gather = best_spread(fabric, fabric["routes"])
    if fabric["collective"] == "allgather":
        return gather
    backwards = best_spread(fabric, list(zip(*fabric["routes"], strict=True)))
    return [[("add", b, a, blocks) for _, a, b, blocks in step] for step in reversed(backwards)] + gather


def best_spread(fabric, routes):
    tries = [spread(fabric, routes, slot * fabric["barrier_us"], polite) for slot in SLOTS for polite in POLITENESS]
    return min(tries, key=lambda found: found[0])[1]


def spread(fabric, routes, slot, polite):
    """An AllGather, and about how long it takes."""
    links, ranks, per_rank = fabric["links"], range(fabric["ranks"]), fabric["blocks_per_rank"]
    block_us = [fabric["block_bytes"] / link["gb_per_s"] / 1000 for link in links]
    slot = max(slot, *block_us)
    latency = {(a, b): round(sum(links[n]["latency_us"] for n in routes[a][b]), 3) for a, b in permutations(ranks, 2)}
    tiers = [(distance, list(pairs)) for distance, pairs in groupby(sorted(latency, key=latency.get), latency.get)]
    have = [set(range(rank * per_rank, (rank + 1) * per_rank)) for rank in ranks]
    copies = [1] * (len(ranks) * per_rank)
    steps, total = [], 0
    while min(copies) < len(ranks):
        coming = [set(blocks) for blocks in have]
        busy = [0] * len(links)
        step, longest = [], 0
        for distance, pairs in tiers:
            near = [[a for a in ranks if a == b or (polite and latency[a, b] < distance)] for b in ranks]
            declined = [set().union(*(coming[a] for a in near[b])) for b in ranks]
            while pairs:
                served = []
                for a, b in pairs:
                    if any(busy[link] + block_us[link] > slot for link in routes[a][b]):
                        continue
                    block = min(have[a] - declined[b], key=copies.__getitem__, default=None)
                    if block is None:
                        continue
                    for link in routes[a][b]:
                        busy[link] += block_us[link]
                    for rank in near[b]:
                        declined[rank].add(block)
                    coming[b].add(block)
                    copies[block] += 1
                    step.append(("copy", a, b, [block]))
                    served.append((a, b))
                    longest = distance
                pairs = served
        have = coming
        steps.append(step)
        total += fabric["barrier_us"] + longest + max(busy)
    return total, steps
