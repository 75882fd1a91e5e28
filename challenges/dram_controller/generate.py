"""Writes a fresh instance for `archeval generate`: other traffic, banks, rows, prefetch depths and storage."""

from adapters.rvsim.generation.instances import QUICK_LENGTHS, Phase, RvsimInstance, cache, fixed
from adapters.rvsim.workspace.costs import Design

instance = RvsimInstance()
chance = instance.chance


def workload() -> list[Phase]:
    """Mostly streams, without which no controller gains 5% on the baseline."""
    return [
        instance.phase(["triad", "stencil"], kib=chance.randrange(1536, 3584, 12)),
        instance.phase(["triad"], kib=chance.randrange(1536, 3584, 12)),
        instance.phase(["transpose", "update", "histogram", "embedding"], kib=2048, count=chance.randint(8, 24)),
    ]


def controller(mshrs: int, reads: int, writes: int, drain: tuple[int, int, int], mapping: str = "RoRaBaCoCh") -> Design:
    draining = dict(zip(("drain_start_percent", "drain_stop_percent", "min_writes"), drain, strict=True))
    policies = {"scheduler": "FrFcfs", "mapping": mapping, "refresh": "SameBank"}
    return {"mshrs": {"l2": mshrs}, "dram": {**policies, "read_queue": reads, "write_queue": writes, **draining}}


groups, banks = chance.choice([(2, 2), (4, 2), (4, 4), (8, 2), (8, 4)])
parameters = {
    **(QUICK_LENGTHS if instance.quick else {"warmup": 50_000, "instructions": 120_000}),
    **fixed("core", "predictor", "l1i"),
    "l1d": cache(32, 8),
    "l2": cache(chance.choice([64, 128]), 8, inclusion="nine"),
    "mshrs": {"l1d": 12},
    "prefetch": {
        "load_l1_lines": 4,
        "load_l2_lines": chance.choice([8, 12, 16]),
        "store_lines": chance.choice([4, 8, 16]),
        "stride_entries": 16,
    },
    "memory": {"kind": "ddr5", "bank_groups": groups, "banks_per_group": banks, "column_bits": chance.randint(5, 7)},
}
mshrs, reads, writes = chance.choice([(12, 12, 12), (12, 12, 16), (16, 12, 16), (16, 16, 16)])
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=controller(mshrs, reads, writes, (85, 50, 8)),
    description="FR-FCFS with same-bank refresh, the storage shared about evenly, and writes drained from 85% to 50%",
    slack=1,
)
entries = mshrs + reads + writes
guesses = [controller(entries - sum(queues), *queues, (100, 75, 4)) for queues in ((4, 8), (8, 8), (8, 12), (12, 16))]
instance.write_search(guesses, verdicts=4 if instance.quick else 18)
