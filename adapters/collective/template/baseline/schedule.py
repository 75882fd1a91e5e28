"""A ring through the ranks in the order of their numbers."""


def schedule(fabric):
    ranks, per_rank = fabric["ranks"], fabric["blocks_per_rank"]

    def turn(operation, behind):
        """Each rank passes on the shard of the rank that is so far behind it."""
        step = []
        for rank in range(ranks):
            first = (rank - behind) % ranks * per_rank
            step.append([operation, rank, (rank + 1) % ranks, list(range(first, first + per_rank))])
        return step

    summing = [turn("add", behind) for behind in range(1, ranks)] if fabric["collective"] == "allreduce" else []
    return summing + [turn("copy", behind) for behind in range(ranks - 1)]
