"""Draws a cluster, five services and their traffic, and searches for deployments. Seed 0 gives the shipped traffic."""

import random
from typing import Any, NamedTuple

from adapters.generation.instance import Instance

from adapters.aiconfigurator.generation.profiles import write_profiles
from adapters.aiconfigurator.generation.search import BATCHES, POOLS, WIDTHS, Search, has_experts
from adapters.aiconfigurator.simulator.serving.cluster import Cluster, Hour

MEMORY_GIB = {"h200_sxm": 141, "b200_sxm": 180}
LOAD_SPREAD, LENGTH_SPREAD = 0.4, 0.2
"""The share by which an hour's rate, and its lengths, lie above or below a service's usual ones at most."""
HOURS = 8
PLAIN = "A pool for each service, with the plain tensor parallelism and batch sizes that are best for it alone"


class Service(NamedTuple):
    model: str
    rate: float
    input: int
    output: int
    ttft_ms: int
    tpot_ms: int


SERVICES = {
    "reasoning": Service("deepseek-ai/DeepSeek-V3", 1, 2000, 1500, 2500, 50),
    "assistant": Service("Qwen/Qwen3-235B-A22B-FP8", 4, 3000, 500, 1200, 40),
    "coding": Service("Qwen/Qwen3-32B-FP8", 4, 6000, 300, 1000, 20),
    "documents": Service("nvidia/Llama-3.1-70B-Instruct-FP8", 2, 8000, 400, 4000, 60),
    "chat": Service("Qwen/Qwen3-30B-A3B-FP8", 20, 1000, 400, 300, 15),
}


def varied(draw: random.Random, usual: Service) -> Service:
    def times(value: float, most: float) -> float:
        return float(value * most ** draw.uniform(-1, 1))

    longer = times(1, 2)
    return Service(
        usual.model,
        rate=round(times(usual.rate, 3), 2),
        input=int(round(usual.input * longer, -2)),
        output=int(round(times(usual.output, 2), -1)),
        ttft_ms=int(round(times(usual.ttft_ms * longer, 1.5), -1)),
        tpot_ms=round(times(usual.tpot_ms * 1.1, 1.4)),
    )


def draw_hours(draw: random.Random, services: dict[str, Service], count: int) -> list[Hour]:
    """A Latin hypercube: each figure covers its range evenly, so that no set of hours is a lucky one."""

    def spread(usual: float, share: float) -> list[float]:
        levels = [usual * (1 + share * (2 * (level + draw.random()) / count - 1)) for level in range(count)]
        return draw.sample(levels, count)

    hours: list[Hour] = [{} for _ in range(count)]
    for name, usual in services.items():
        rates = spread(usual.rate, LOAD_SPREAD)
        inputs, outputs = spread(usual.input, LENGTH_SPREAD), spread(usual.output, LENGTH_SPREAD)
        for hour, rate, tokens_in, tokens_out in zip(hours, rates, inputs, outputs, strict=True):
            hour[name] = {"rate": round(rate, 3), "input": int(tokens_in), "output": int(tokens_out)}
    return hours


def parameters_of(gpu: str, gpus: int, services: dict[str, Service]) -> dict[str, Any]:
    described = {
        name: {
            "model": each.model,
            "max_input": round(each.input * (1 + LENGTH_SPREAD)),
            "max_output": round(each.output * (1 + LENGTH_SPREAD)),
            "ttft_ms": each.ttft_ms,
            "tpot_ms": each.tpot_ms,
        }
        for name, each in services.items()
    }
    return {"gpu": gpu, "gpus": gpus, "services": described}


def space_of(gpu: str, gpus: int, services: dict[str, Service]) -> dict[str, Any]:
    space: dict[str, Any] = {f"pools.{pool}": {"min": 0, "max": gpus, "step": 2} for pool in POOLS}
    for name, service in services.items():
        splits = ("tp", "dp", "ep") if has_experts(gpu, service.model) else ("tp",)
        for phase, batches in BATCHES.items():
            knobs = {"pool": list(POOLS), **dict.fromkeys(splits, WIDTHS), "batch": batches}
            space |= {f"{name}.{phase}.{knob}": choices for knob, choices in knobs.items()}
    return space


def describe(services: dict[str, Service]) -> str:
    lines = [
        "# The traffic",
        "",
        "| Service | Usual rate | Usual input | Usual output |",
        "| --- | --- | --- | --- |",
        *(f"| `{name}` | {each.rate:g} | {each.input} | {each.output} |" for name, each in services.items()),
        "",
        f"In each hour, a service's rate lies within {LOAD_SPREAD:.0%} of its usual one, and its lengths in tokens",
        f"within {LENGTH_SPREAD:.0%}. All are uniform and independent. `hours.json` has sample hours. The scored hours",
        "and the hold-out are other draws, each of which covers every range evenly.",
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    instance = Instance()
    draw, quick = instance.chance, instance.quick

    gpu, gpus, services = "h200_sxm", 64, SERVICES
    if not instance.public:
        gpu, gpus = draw.choice(list(MEMORY_GIB)), draw.choice([48, 56, 64, 72, 80, 96])
        services = {name: varied(draw, usual) for name, usual in SERVICES.items()}
    parameters, memory = parameters_of(gpu, gpus, services), MEMORY_GIB[gpu]
    scored, held_out, samples = (draw_hours(draw, services, count) for count in [2 if quick else HOURS] * 2 + [HOURS])
    for split, hours in {"workloads": scored, "holdout": held_out}.items():
        for number, hour in enumerate(hours, start=1):
            instance.write(f"{split}/hour_{number}.json", hour)
    instance.write("evidence/hours.json", samples)
    instance.path("evidence/traffic.md").write_text(describe(services))
    write_profiles(instance, parameters, memory)

    search = Search(Cluster(parameters), memory, scored, instance.seed, 20 if quick else 80)
    regroupings, changes = (40, 400) if quick else (800, 8000)
    starter = search.design(search.plain())
    instance.write("starter/design.json", starter)
    # A short search does not reliably beat the usual baseline.
    instance.write("baseline/design.json", starter if quick else search.design(search.dedicated()))
    best = search.shared(regroupings, changes)
    instance.write_search([search.design(best)], verdicts=0 if quick else 60)
    constraints = [
        {"metric": "gpus", "max": gpus, "description": "the sum of the pools"},
        {"metric": "memory_gib", "max": memory, "description": "what each GPU of the fullest pool needs"},
    ]
    card = {"parameters": parameters, "constraints": constraints, "space": space_of(gpu, gpus, services)}
    instance.write("card.json", card | {"baseline": {"description": PLAIN}} if quick else card)


if __name__ == "__main__":
    main()
