"""Writes a fresh instance for `archeval generate`: other workloads, caches and memory, and a core of another class."""

from adapters.rvsim.generation.instances import QUICK_LENGTHS, Phase, RvsimInstance, cache
from adapters.rvsim.workspace.costs import Design

instance = RvsimInstance()
chance = instance.chance


def workload() -> list[Phase]:
    return [
        instance.phase(["gemm", "cipher"]),
        instance.phase(["forest", "compress", "sort", "cipher"]),
        instance.phase(["embedding", "stencil", "triad", "lookup", "join"], kib=chance.choice([8, 16, 32])),
        instance.phase(["update", "histogram"], kib=1024, count=chance.randint(4, 60)),
    ]


def core(
    width: int, alus: int, rob: int, queues: tuple[int, int, int], registers: int, tables: tuple[int, int]
) -> Design:
    sizes = dict(zip(("issue_queue", "load_queue", "store_queue"), queues, strict=True))
    return {
        "core": {"width": width, "rob": rob, **sizes, "registers": registers, "int_alus": alus},
        "predictor": {"kind": "tage", "entries": tables[0], "btb": tables[1]},
    }


parameters = {
    **(QUICK_LENGTHS if instance.quick else {"warmup": 100_000, "instructions": 100_000}),
    "l1i": cache(128, 4),
    "l1d": cache(chance.choice([64, 128, 256]), 4),
    "l2": cache(chance.choice([256, 512, 1024]), 8, inclusion="nine"),
    "mshrs": {"l1d": chance.choice([8, 12, 16]), "l2": 16},
    "memory": {"kind": "fixed", "latency_ns": chance.randrange(30, 90, 5), "gib_per_s": 25.6},
}
width = chance.choice([2, 2, 2, 4])
instance.write_workloads([workload() for _ in range(instance.workload_count)], parameters)
instance.write_card(
    parameters,
    baseline=core(width, width, 128, (32, 32, 32), 192, (1024, 2048)),
    description=(
        f"A core of width {width} with as many ALUs, a TAGE predictor, a 128-entry window, "
        "and queues of a quarter of that"
    ),
    slack=chance.uniform(1.01, 1.08),
)
windows = (192, (64, 48, 24), 224, (512, 1024)), (192, (48, 48, 16), 192, (256, 512))
shapes = (width + 1, width), (width, width), (width - 1, width - 1)
guesses = [core(*shape, *window) for shape in shapes for window in windows]
instance.write_search(guesses, verdicts=8 if instance.quick else 28)
