"""Every rank exchanges shards with every other at once."""

from itertools import permutations


def schedule(fabric):
    per_rank = fabric["blocks_per_rank"]
    shards = [list(range(rank * per_rank, (rank + 1) * per_rank)) for rank in range(fabric["ranks"])]
    pairs = list(permutations(range(fabric["ranks"]), 2))
    summing = [[["add", a, b, shards[b]] for a, b in pairs]] if fabric["collective"] == "allreduce" else []
    return [*summing, [["copy", a, b, shards[a]] for a, b in pairs]]
