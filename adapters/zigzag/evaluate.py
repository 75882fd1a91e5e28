"""The stages. A card's `problem` parameter says what the design describes: a mapping, buffers or in-memory macros."""

import json
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from adapters.accuracy import digits

from adapters.zigzag.cost import Loops, Unrolled, build, cheapest, unroll
from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import Job, Metrics, Reject

Knobs = dict[str, Any]


def check(job: Job) -> Metrics:
    knobs = job.parameters | job.design
    if knobs["problem"] != "in_memory":
        return {"area_mm2": hardware.buffer_area(hardware.accelerator(knobs))}
    if knobs["activation_bits"] % knobs["dac_bits"]:
        raise Reject("activation_bits must be a multiple of dac_bits")
    if knobs["adc_bits"] < 2:
        raise Reject("adc_bits must be at least 2, because ZigZag gives smaller converters no area")
    return {"area_mm2": build(hardware.in_memory(knobs)).operational_array.area}


def simulate(job: Job, workload: Path) -> Metrics:
    knobs = job.parameters | job.design
    measure = {"mapping": mapping, "memory": memory, "in_memory": in_memory}[knobs["problem"]]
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


def in_memory(knobs: Knobs, task: dict[str, Any]) -> Metrics:
    """The task may fix the network, or leave it to the design."""
    knobs = knobs | task
    bits = {name: knobs[name] for name in ("weight_bits", "activation_bits")}
    hidden = (knobs["hidden"],) if knobs["hidden"] else ()
    network = digits.Network(tuple(knobs.get("convolutions", ())), hidden, **bits)
    macros = build(hardware.in_memory(knobs))

    costs = []
    for layer in network.layers:
        sizes = {"K": layer.filters, "C": layer.fan_in, "OX": layer.output_side**2 * knobs["batch"]}
        array = [("K", knobs["columns"]), ("C", knobs["rows"]), (knobs["macro_split"], knobs["macros"])]
        unrolled = Unrolled(*unroll(sizes | {"OY": 1, "FX": 1, "FY": 1}, array), **bits)
        costs.append(cheapest(macros, unrolled, every_order(unrolled.steps, [["OX"], ["C"], ["K"]])))
    energy = float(sum(cost.energy_total for cost in costs)) / 1000 / knobs["batch"]
    time = float(sum(cost.latency_total2 * cost.tclk for cost in costs)) / knobs["batch"]
    crossbar = digits.Crossbar(knobs["rows"], knobs["adc_bits"], knobs["dac_bits"])
    return {
        "edp": energy * time,
        "energy_nj": energy,
        "time_ns": time,
        "accuracy": digits.accuracy(network, crossbar, knobs["seed"]),
    }


def on_array(layer: dict[str, int], columns: str, rows: str) -> Unrolled:
    sizes = {name: layer[name] for name in ("K", "C", "OX", "OY", "FX", "FY")}
    return Unrolled(*unroll(sizes, [(columns, hardware.ARRAY_SIDE), (rows, hardware.ARRAY_SIDE)]), layer["stride"])


def layer_metrics(knobs: Knobs, layer: Unrolled, schedules: list[Loops]) -> Metrics:
    cost = cheapest(build(hardware.accelerator(knobs)), layer, schedules)
    energy, cycles = float(cost.energy_total) / 1e6, float(cost.latency_total2)
    return {"edp": energy * cycles, "energy_uj": energy, "cycles": cycles, "busy_cycles": cost.ideal_temporal_cycle}


def every_order(steps: dict[str, int], groups: list[list[str]]) -> list[Loops]:
    """Each loop is cut into its prime factors, so that a memory can hold a part of it."""
    return [
        [(name, prime) for group in order for name in group for prime in prime_factors(steps[name])]
        for order in permutations(groups)
    ]


def prime_factors(number: int) -> Iterator[int]:
    for factor in range(2, number + 1):
        while number % factor == 0:
            number //= factor
            yield factor


def largest_divisor(number: int, limit: int) -> int:
    return max(divisor for divisor in range(1, limit + 1) if number % divisor == 0)
