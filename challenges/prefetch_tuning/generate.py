"""Writes a fresh instance for `archeval generate`: other access patterns, caches, memory and storage."""

from adapters.rvsim.generation.instances import QUICK_LENGTHS, Instance, Phase, cache, fixed
from adapters.rvsim.workspace.costs import Design

instance = Instance()
chance = instance.chance
# Each instance leans towards some of the irregular patterns, so that instances reward different prefetchers.
irregular = chance.sample(["chase", "embedding", "histogram", "join"], 2)


def workload() -> list[Phase]:
    return [
        instance.phase(["triad", "stencil"], kib=1536),
        instance.phase(["transpose", "update"], kib=1536),
        instance.phase(irregular, kib=chance.choice([64, 256])),
    ]


def design(mshrs: tuple[int, int], l1d: tuple[str, int], l2: tuple[str, int], ahead: tuple[int, int, int]) -> Design:
    own = {"l1d": l1d[0], "l1d_degree": l1d[1], "l2": l2[0], "l2_degree": l2[1]}
    lines = dict(zip(("load_l1_lines", "load_l2_lines", "store_lines"), ahead, strict=True))
    return {"mshrs": {"l1d": mshrs[0], "l2": mshrs[1]}, "prefetch": {**own, "stride_entries": 8, **lines}}


parameters = {
    **(QUICK_LENGTHS if instance.quick else {"warmup": 50_000, "instructions": 150_000}),
    **fixed("core", "predictor", "l1i"),
    "l1d": cache(chance.choice([32, 64, 128]), 4),
    "l2": cache(chance.choice([128, 256]), 8, inclusion="nine"),
    "memory": {"kind": "fixed", "latency_ns": chance.randrange(40, 110, 5), "gib_per_s": chance.randint(8, 24)},
}
# For each class of storage: the baseline's MSHRs, and a more even division of them.
mshrs, even = chance.choice([((4, 12), (8, 8)), ((4, 14), (6, 12)), ((4, 16), (8, 12)), ((6, 20), (12, 14))])
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=design(mshrs, ("tagged", 2), ("tagged", 4), (2, 8, 4)),
    description="All four prefetchers at a moderate depth, and the rest of the budget in MSHRs, most of them in the L2",
    slack=chance.uniform(1, 1.04),
)
guesses = [
    design(even, ("stride", 4), ("tagged", 4), (0, 0, 8)),
    design(even, ("next_line", 4), ("next_line", 2), (0, 4, 8)),
    design(even, ("tagged", 1), ("off", 1), (4, 16, 8)),
]
instance.write_search(guesses, verdicts=80)
