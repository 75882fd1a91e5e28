"""The stages. A card's `problem` parameter says what the design describes: a mapping or buffers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters.zigzag_cost.cost import Loops, build, cheapest, every_order, layer_node, unroll

from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics

Knobs = dict[str, Any]


@dataclass(frozen=True)
class Unrolled:
    """A convolution spread over the array: `spatial` has a loop for D1, D2 and so on, and `steps` what is left."""

    spatial: Loops
    steps: dict[str, int]
    stride: int = 1


def check(job: Job) -> Metrics:
    knobs = job.parameters | job.design
    if knobs["problem"] == "in_memory":
        raise BadChallenge("in-memory macros have an adapter of their own: write `adapter: zigzag_cim` in the card")
    return {"area_mm2": hardware.buffer_area(hardware.accelerator(knobs))}


def simulate(job: Job, workload: Path) -> Metrics:
    knobs = job.parameters | job.design
    measure = {"mapping": mapping, "memory": memory}[knobs["problem"]]
    return measure(knobs, json.loads(workload.read_bytes()))


def mapping(knobs: Knobs, layer: dict[str, int]) -> Metrics:
    unrolled = on_array(layer, knobs["columns"], knobs["rows"])
    steps = unrolled.steps
    tiles = {name: largest_divisor(steps[name], limit) for name, limit in knobs["tile"].items()}
    inner = {name: [(name, trips)] for name, trips in tiles.items()} | {"F": [("FX", steps["FX"]), ("FY", steps["FY"])]}
    loops = [loop for name in knobs["inner_order"] for loop in inner[name]]
    loops += [(name, steps[name] // tiles[name]) for name in knobs["outer_order"]]
    return layer_metrics(knobs, unrolled, [loops])


def memory(knobs: Knobs, layer: dict[str, int]) -> Metrics:
    unrolled = on_array(layer, columns="K", rows="C")
    block = largest_divisor(layer["OX"], hardware.ACCUMULATORS)
    rest = unrolled.steps | {"OX": layer["OX"] // block}
    orders = every_order(rest, [["FX", "FY", "C"], ["OX"], ["OY"], ["K"]])
    return layer_metrics(knobs, unrolled, [[("OX", block), *loops] for loops in orders])


def on_array(layer: dict[str, int], columns: str, rows: str) -> Unrolled:
    sizes = {name: layer[name] for name in ("K", "C", "OX", "OY", "FX", "FY")}
    return Unrolled(*unroll(sizes, [(columns, hardware.ARRAY_SIDE), (rows, hardware.ARRAY_SIDE)]), layer["stride"])


def layer_metrics(knobs: Knobs, layer: Unrolled, schedules: list[Loops]) -> Metrics:
    convolution = {
        "equation": "O[k][oy][ox]+=W[k][c][fy][fx]*I[c][iy][ix]",
        "dimension_relations": [f"ix={layer.stride}*ox+1*fx", f"iy={layer.stride}*oy+1*fy"],
        "operand_precision": {"W": 8, "I": 8, "O": hardware.SUM_BITS, "O_final": 8},
    }
    node = layer_node(convolution, layer.spatial, layer.steps)
    cost = cheapest(build(hardware.accelerator(knobs)), node, schedules)
    energy, cycles = float(cost.energy_total) / 1e6, float(cost.latency_total2)
    return {"edp": energy * cycles, "energy_uj": energy, "cycles": cycles, "busy_cycles": cost.ideal_temporal_cycle}


def largest_divisor(number: int, limit: int) -> int:
    return max(divisor for divisor in range(1, limit + 1) if number % divisor == 0)
