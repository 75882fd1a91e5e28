"""Writes a fresh instance for `archeval generate`: other access patterns, caches, memory and storage."""

from adapters.rvsim.generation.instances import QUICK_LENGTHS, Phase, RvsimInstance, cache, fixed
from adapters.rvsim.workspace.costs import Design

instance = RvsimInstance()
chance = instance.chance
# Each instance leans towards some of the irregular patterns, so that instances reward different prefetchers.
irregular = chance.sample(["embedding", "histogram", "join"], 2)


def workload() -> list[Phase]:
    return [
        instance.phase(["triad", "stencil"], kib=1536),
        instance.phase(["transpose", "update"], kib=1536),
        instance.phase(irregular, kib=chance.choice([64, 256])),
        instance.phase(["chase"], kib=1024, count=chance.randint(20, 80)),
    ]


def design(mshrs: tuple[int, int], l1d: tuple[str, int], entries: int, ahead: tuple[int, int, int]) -> Design:
    own = {"l1d": l1d[0], "l1d_degree": l1d[1], "l2": "stream", "l2_degree": 4}
    lines = dict(zip(("load_l1_lines", "load_l2_lines", "store_lines"), ahead, strict=True))
    return {"mshrs": {"l1d": mshrs[0], "l2": mshrs[1]}, "prefetch": {**own, "stride_entries": entries, **lines}}


parameters = {
    **(QUICK_LENGTHS if instance.quick else {"warmup": 50_000, "instructions": 100_000}),
    **fixed("core", "predictor", "l1i"),
    "l1d": cache(chance.choice([32, 64, 128]), 4),
    "l2": cache(chance.choice([128, 256]), 8, inclusion="nine"),
    "memory": {"kind": "fixed", "latency_ns": chance.randrange(40, 110, 5), "gib_per_s": chance.randint(8, 24)},
}
# For each class of storage: the baseline's MSHRs, and those that fit beside a smaller table.
even, more = chance.choice([((6, 6), (6, 8)), ((8, 8), (6, 12)), ((10, 12), (8, 16)), ((16, 16), (12, 20))])
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=design(even, ("stride", 4), 16, (0, 0, 8)),
    description=(
        "A stride prefetcher of 16 entries in the L1D and a stream prefetcher in the L2, both of degree 4, "
        "the store prefetcher 8 lines ahead, and the rest of the budget in MSHRs, shared evenly"
    ),
    slack=chance.uniform(1.02, 1.05),
)
guesses = [
    design(more, ("next_line", 2), 8, (2, 4, 4)),
    design(more, ("tagged", 1), 8, (4, 16, 8)),
    design(even, ("next_line", 4), 16, (1, 8, 4)),
]
instance.write_search(guesses, verdicts=5 if instance.quick else 24)
