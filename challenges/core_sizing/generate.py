"""Writes a fresh instance for `archeval generate`: other workloads, caches and memory, and a core of another class."""

from adapters.rvsim.generation.instances import QUICK_LENGTHS, Instance, Phase, cache
from adapters.rvsim.workspace.costs import Design

instance = Instance()
chance = instance.chance


def workload() -> list[Phase]:
    return [
        instance.phase(["gemm", "cipher"]),
        instance.phase(["forest", "compress", "sort", "cipher"]),
        instance.phase(["embedding", "stencil", "triad", "lookup", "join"], kib=chance.choice([8, 16, 32])),
        instance.phase(["update", "histogram"], kib=1024, count=chance.randint(4, 60)),
    ]


def core(width: int, alus: int, rob: int, issue: int, loads: int, registers: int, entries: int = 1024) -> Design:
    queues = {"issue_queue": issue, "load_queue": loads, "store_queue": 24}
    return {
        "core": {"width": width, "rob": rob, **queues, "registers": registers, "int_alus": alus},
        "predictor": {"kind": "tage", "entries": entries, "btb": 1024},
    }


parameters = {
    **(QUICK_LENGTHS if instance.quick else {"warmup": 100_000, "instructions": 150_000}),
    "l1i": cache(128, 4),
    "l1d": cache(chance.choice([64, 128, 256]), 4),
    "l2": cache(chance.choice([256, 512, 1024]), 8, inclusion="nine"),
    "mshrs": {"l1d": chance.choice([8, 12, 16]), "l2": 16},
    "memory": {"kind": "fixed", "latency_ns": chance.randrange(30, 90, 5), "gib_per_s": 25.6},
}
width = chance.choice([2, 2, 3, 4])
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=core(width, max(2, width - 1), rob=96, issue=32, loads=24, registers=192),
    description=f"A core of width {width} with a 96-entry window, a TAGE predictor, and nearly all of the budget",
    slack=chance.uniform(1.01, 1.08),
)
windows = (192, 64, 48, 208), (160, 48, 48, 160, 512)
shapes = (width, width), (width, width - 1), (width - 1, width - 1)
instance.write_search([core(*shape, *window) for shape in shapes for window in windows], verdicts=70)
