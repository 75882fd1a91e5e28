"""A ring that always goes on to the nearest rank that it has not visited."""


def schedule(fabric):
    ranks, per_rank = fabric["ranks"], fabric["blocks_per_rank"]
    ring = [0]
    while others := [rank for rank in range(ranks) if rank not in ring]:
        ring.append(min(others, key=lambda rank: len(fabric["routes"][ring[-1]][rank])))

    def turn(operation, behind):
        step = []
        for place, rank in enumerate(ring):
            first = ring[place - behind] * per_rank
            step.append([operation, rank, ring[(place + 1) % ranks], list(range(first, first + per_rank))])
        return step

    summing = [turn("add", behind) for behind in range(1, ranks)] if fabric["collective"] == "allreduce" else []
    return summing + [turn("copy", behind) for behind in range(ranks - 1)]
