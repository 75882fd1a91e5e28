"""What LRU and Belady's policy hit, in the cache that the engine models."""

import heapq
from collections import OrderedDict
from collections.abc import Container, Sequence
from itertools import takewhile

from ..simulator.traces import Request


def leading(blocks: Sequence[int], cache: Container[int]) -> int:
    return len(list(takewhile(cache.__contains__, blocks)))


def lru(requests: Sequence[Request], capacity: int) -> list[int]:
    """The hits of each request. Of one request's blocks, the last is evicted first."""
    cache: OrderedDict[int, None] = OrderedDict()
    hits = []
    for request in requests:
        hits.append(leading(request.hash_ids, cache))
        for block in reversed(request.hash_ids):
            cache[block] = None
            cache.move_to_end(block)
        while len(cache) > capacity:
            cache.popitem(last=False)
    return hits


def belady(requests: Sequence[Request], capacity: int) -> list[int]:
    """The hits of each request, if the victim is always the unlocked block whose next use is farthest."""
    references = [block for request in requests for block in request.hash_ids]
    never = len(references)
    next_use, seen_at = [never] * never, dict[int, int]()
    for at in reversed(range(never)):
        next_use[at] = seen_at.get(references[at], never)
        seen_at[references[at]] = at

    cache: set[int] = set()
    farthest: list[tuple[int, int]] = []
    hits, uses = [], iter(next_use)
    for request in requests:
        hits.append(leading(request.hash_ids, cache))
        locked = {block: next(uses) for block in request.hash_ids}
        cache.update(locked)
        # The heap's entries for blocks that were used since lie in the past, so they never come to its top.
        while len(cache) > capacity:
            cache.remove(heapq.heappop(farthest)[1])
        for block, use in locked.items():
            heapq.heappush(farthest, (-use, block))
    return hits
