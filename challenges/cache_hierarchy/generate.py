"""Writes a fresh instance for `archeval generate`: another budget and memory, and workloads that press on them."""

from adapters.rvsim.generation.instances import Phase, RvsimInstance, cache, fixed
from adapters.rvsim.workspace.costs import Design

instance = RvsimInstance()
chance = instance.chance
# All are smaller than the original's L2, with which its best design would still be the best.
l2_sets, l2_ways = chance.choice([(128, 6), (128, 8), (128, 10), (128, 12), (256, 6), (256, 8)])
capacity_kib = 32 + l2_sets * l2_ways // 16


def workload() -> list[Phase]:
    """A sweep over wide records makes the footprint a little larger than the baseline's caches."""
    small = [chance.choice([8, 16]), chance.choice([16, 24])]
    groves = chance.randint(1, 5)
    swept_kib = round(capacity_kib * chance.uniform(0.95, 1.25)) - sum(small) - 3 * groves
    # The sweep touches one line in three. It takes four rounds, or one where the warm-up is short.
    records = 16 * swept_kib // (1 if instance.quick else 4)
    return [
        instance.phase(["forest"], groves=groves, drift=0.02),
        instance.phase(["lookup", "join", "histogram"], kib=small[0]),
        instance.phase(["embedding", "stencil", "chase", "transpose", "triad"], kib=small[1]),
        instance.phase(["update"], kib=3 * swept_kib, count=records),
    ]


def caches(l1i: tuple[int, str], l1d: tuple[int, int], ways: int, policy: str = "lru") -> Design:
    return {"l1i": cache(128, *l1i), "l1d": cache(*l1d), "l2": cache(l2_sets, ways, policy, inclusion="exclusive")}


parameters = {
    "warmup": 45_000 if instance.quick else 250_000,
    "instructions": 30_000 if instance.quick else 100_000,
    **fixed("core", "predictor", "mshrs"),
    "memory": {
        "kind": "fixed",
        "latency_ns": chance.randrange(30, 90, 5),
        "gib_per_s": chance.choice([9.6, 12.8, 19.2]),
    },
}
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=caches((4, "lru"), (128, 4), l2_ways),
    description="Four-way 32 KiB L1 caches above an exclusive L2 that fills the budget, all with LRU",
    slack=chance.uniform(1.01, 1.04),
)
guesses = [
    caches((l1i_ways, "random"), (64, 2), l2_ways + more_ways, policy)
    for l1i_ways, policy in ((5, "lru"), (4, "random"))
    for more_ways in (2, 4, 6)
]
instance.write_search(guesses, verdicts=2 if instance.quick else 16)
