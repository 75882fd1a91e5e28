"""The energy and the cycles of a network, from ZigZag's for each of its layers."""

from typing import Any, NamedTuple

from adapters.networks.layers import Layer, Shape, repeats_by_shape
from adapters.zigzag_cost.cost import cheapest, layer_node

from adapters.zigzag import nests
from adapters.zigzag.workspace.hardware import SUM_BITS

PROBLEMS = {"mapping": nests.from_design, "memory": nests.from_compiler}
EQUATIONS = {
    "matrix": "O[k][ox]+=W[k][c]*I[c][ox]",
    "depthwise": "O[k][oy][ox]+=W[k][fy][fx]*I[k][iy][ix]",
    "convolution": "O[k][oy][ox]+=W[k][c][fy][fx]*I[c][iy][ix]",
}


class Cost(NamedTuple):
    energy_uj: float
    cycles: float
    busy_cycles: float


def layer_cost(accelerator: Any, settings: dict[str, Any], shape: Shape) -> Cost:
    kind = nests.kind(shape)
    windows = [f"ix={shape.stride}*ox+1*fx", f"iy={shape.stride}*oy+1*fy"]
    layer = {
        "equation": EQUATIONS[kind],
        "dimension_relations": [] if kind == "matrix" else windows,
        "operand_precision": {"W": 8, "I": 8, "O": SUM_BITS, "O_final": 8},
    }
    spatial, steps, orders = PROBLEMS[settings["problem"]](shape, settings)
    found = cheapest(accelerator, layer_node(layer, spatial, steps), orders)
    runs = 1 if kind == "depthwise" else shape.groups
    one_run = (found.energy_total / 1e6, found.latency_total2, found.ideal_temporal_cycle)
    return Cost(*(runs * float(figure) for figure in one_run))


def network_metrics(layers: list[Layer], costs: dict[Shape, Cost]) -> dict[str, float]:
    """The layers run one after another."""
    repeats = repeats_by_shape(layers)
    total = {name: sum(repeats[shape] * getattr(costs[shape], name) for shape in repeats) for name in Cost._fields}
    return {"edp": total["energy_uj"] * total["cycles"], **total}
