"""The problem `mapping`: the stages of several networks run on cores that share the DRAM's bandwidth."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

from adapters.networks.layers import BadLayers, Layer

from adapters.scalesim.tiling import Core, best_tiling, check_fit, lowered

Settings = dict[str, Any]
"""The card's parameters and the design's knobs together."""
DONE = 1e-6
"""Fewer cycles than this are left only by rounding."""


class Work(NamedTuple):
    """A row of the workload, with all its repeats, on all the cores of its stage."""

    compute_cycles: int
    dram_bytes: int


class Stage(NamedTuple):
    network: str
    cores: str
    work: list[Work]


@dataclass
class Running:
    stage: int
    rest: deque[Work]
    cycles_left: float = 0
    demand: float = 0
    """The bytes a cycle at which the current layer would not stall."""


def check(settings: Settings) -> dict[str, float]:
    for stage in settings["order"]:
        for name in settings[stage]["cores"]:
            check_fit(Core(**settings["cores"][name]), settings[stage]["dataflow"])
    return {}


def simulate(settings: Settings, layers: list[Layer]) -> dict[str, float]:
    networks = {layer.stage: layer.network for layer in layers}
    if set(networks) != set(settings["order"]):
        raise BadLayers("a workload must have exactly the stages that `order` lists")
    stages = [stage_of(name, settings, layers) for name in issue_order(settings["order"], networks)]
    ends = finishing_times(stages, settings["dram_bytes_per_cycle"])
    work = [each for stage in stages for each in stage.work]
    metrics = {"cycles": max(ends), "dram_bytes": sum(each.dram_bytes for each in work)}
    return metrics | {f"{stage.network}_done_at": end for stage, end in zip(stages, ends, strict=True)}


def issue_order(order: list[str], networks: dict[str, str]) -> list[str]:
    """Again and again, the first stage in `order` whose network has no earlier stage left. `networks` is in order."""
    left, issued = dict(networks), []
    while left:
        next_of_network = {network: stage for stage, network in reversed(left.items())}
        issued.append(min(next_of_network.values(), key=order.index))
        del left[issued[-1]]
    return issued


def stage_of(name: str, settings: Settings, layers: list[Layer]) -> Stage:
    cores = [Core(**settings["cores"][core]) for core in settings[name]["cores"]]
    fair_share = settings["dram_bytes_per_cycle"] / len(settings["cores"])
    own = [layer for layer in layers if layer.stage == name]
    work = [divided(layer, cores, settings[name]["dataflow"], fair_share) for layer in own]
    return Stage(own[0].network, settings[name]["cores"], work)


def divided(layer: Layer, cores: list[Core], dataflow: str, bandwidth: float) -> Work:
    """The cores divide the longest of the loops g, m and n in proportion to their PEs, and wait for the slowest."""
    whole = lowered(layer.shape)
    loop = max("gmn", key=lambda name: getattr(whole, name))
    pes = sum(core.pes for core in cores)
    tilings = []
    for core in cores:
        share = (getattr(whole, loop) * core.pes + pes - 1) // pes
        tilings.append(best_tiling(whole._replace(**{loop: share}), core, dataflow, bandwidth))
    slowest = max(tiling.compute_cycles for tiling in tilings)
    return Work(layer.repeats * slowest, layer.repeats * sum(tiling.dram_bytes for tiling in tilings))


def finishing_times(stages: list[Stage], bandwidth: float) -> list[float]:
    """A stage waits for each earlier one that shares its network or a core. Time jumps to the next end of a layer."""
    waits_for = {
        index: {earlier for earlier in range(index) if conflict(stages[earlier], stage)}
        for index, stage in enumerate(stages)
    }
    ends: dict[int, float] = {}
    running: list[Running] = []
    now = 0.0
    while len(ends) < len(stages):
        for index in [index for index, others in waits_for.items() if others <= ends.keys()]:
            del waits_for[index]
            running.append(Running(index, deque(stages[index].work)))
        now += run_until_a_stage_ends(running, bandwidth)
        ends |= {each.stage: now for each in running if each.cycles_left < DONE and not each.rest}
        running = [each for each in running if each.stage not in ends]
    return [ends[index] for index in range(len(stages))]


def conflict(first: Stage, second: Stage) -> bool:
    return first.network == second.network or not set(first.cores).isdisjoint(second.cores)


def run_until_a_stage_ends(running: list[Running], bandwidth: float) -> float:
    """Returns the cycles that have passed."""
    passed = 0.0
    while True:
        for each in running:
            if each.cycles_left < DONE:
                if not each.rest:
                    return passed
                each.cycles_left, dram_bytes = each.rest.popleft()
                each.demand = dram_bytes / each.cycles_left
        running.sort(key=lambda each: each.demand)
        speeds = fair_speeds([each.demand for each in running], bandwidth)
        step = min(each.cycles_left / speed for each, speed in zip(running, speeds, strict=True))
        for each, speed in zip(running, speeds, strict=True):
            each.cycles_left -= step * speed
        passed += step


def fair_speeds(demands: list[float], bandwidth: float) -> list[float]:
    """Max-min fairness over rising demands: what one leaves of its equal share goes to the others. 1 is full speed."""
    speeds = []
    for served, demand in enumerate(demands):
        granted = min(demand, bandwidth / (len(demands) - served))
        bandwidth -= granted
        speeds.append(granted / demand)
    return speeds
