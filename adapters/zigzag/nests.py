"""The loop nests that a layer runs in: the one that a design gives, or those that a compiler would try."""

import math
from typing import Any, NamedTuple

from adapters.networks.layers import Shape
from adapters.zigzag_cost.cost import Loops, prime_factors, unroll

KERNEL = ("FX", "FY")
DIRECTIONS = {"reduction": (*KERNEL, "C"), "filters": ("K",), "pixels": ("OX", "OY")}
REDUCTION_LENGTHS = (4, 1 << 30)
"""How many times longer a tile is in the reduction than in the other directions, in each nest that is tried."""


class Nests(NamedTuple):
    spatial: Loops
    """What the columns and the rows unroll."""
    steps: dict[str, int]
    """What that leaves of each loop."""
    orders: list[Loops]


def kind(shape: Shape) -> str:
    if shape.kernel == 1:
        return "matrix"
    return "depthwise" if shape.groups > 1 and shape.channels == shape.filters == 1 else "convolution"


def loop_sizes(shape: Shape) -> dict[str, int]:
    """Of one group, except that all the groups of a depthwise layer run together, as K."""
    window = {"OX": shape.width, "OY": shape.height, "FX": shape.kernel, "FY": shape.kernel}
    return {
        "matrix": {"K": shape.filters, "C": shape.channels, "OX": shape.height * shape.width},
        "depthwise": {"K": shape.groups, **window},
        "convolution": {"K": shape.filters, "C": shape.channels, **window},
    }[kind(shape)]


def from_design(shape: Shape, settings: dict[str, Any]) -> Nests:
    """The problem `mapping`. Blocks and tiles are cut as the array's sides are: into equal parts, with padding."""
    schedule = settings[kind(shape)]
    sides = [(schedule[side], settings["array"][side]) for side in ("columns", "rows")]
    spatial, steps = unroll(loop_sizes(shape), sides)
    block, blocks = unroll(steps, list(schedule["block"].items()))
    tile, tiles = unroll(blocks, list(schedule["tile"].items()))
    inner = {name: [(name, trips)] for name, trips in tile} | {"F": [(name, shape.kernel) for name in KERNEL]}
    loops = [*block, *(loop for name in schedule["inner_order"] for loop in inner[name])]
    loops += [(name, tiles[name]) for name in schedule["outer_order"]]
    padded = {name: math.prod(trips for loop, trips in loops if loop == name) for name in steps}
    return Nests(spatial, padded, [loops])


def from_compiler(shape: Shape, settings: dict[str, Any]) -> Nests:
    """The problem `memory`. The nests do not depend on the buffers, so a larger buffer just holds more of the same."""
    rows = "OY" if kind(shape) == "depthwise" else "C"
    spatial, steps = unroll(loop_sizes(shape), [("K", settings["array"]["columns"]), (rows, settings["array"]["rows"])])
    block = ("OX", max(trips for trips in range(1, settings["accumulators"] + 1) if steps["OX"] % trips == 0))
    rest = steps | {"OX": steps["OX"] // block[1]}
    orders = [[block, *interleaved([*spatial, block], rest, length)] for length in REDUCTION_LENGTHS]
    return Nests(spatial, steps, orders)


def interleaved(inside: Loops, steps: dict[str, int], reduction_length: int) -> Loops:
    """The tile grows by one prime factor at a time where it is shortest, so that it is compact at every size."""
    extent = {"reduction": 1 / reduction_length, "filters": 1, "pixels": 1}
    factors = {}
    for direction, names in DIRECTIONS.items():
        factors[direction] = [(name, prime) for name in names for prime in prime_factors(steps.get(name, 1))]
        for name, trips in inside:
            extent[direction] *= trips if name in names else 1
    loops = []
    while unfinished := [direction for direction in DIRECTIONS if factors[direction]]:
        shortest = min(unfinished, key=extent.__getitem__)
        loops.append(factors[shortest].pop(0))
        extent[shortest] *= loops[-1][1]
    return loops
