"""An instance has its own networks, array, accumulators, buffers and DRAM."""

import json
import math
from functools import cache

from adapters.networks.generation.annealing import Values, choices
from adapters.networks.generation.draws import Tables, draw_matched, draw_short, write_draw
from adapters.networks.generation.instance import AcceleratorInstance, mean_log
from adapters.networks.layers import Shape, repeats_by_shape
from adapters.zigzag_cost.cost import build

from adapters.zigzag.nests import kind
from adapters.zigzag.network import Cost, layer_cost, network_metrics
from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import Reject

NETWORKS = {"resnet18": 2, "mobilenet": 1, "vit": 3, "bert": 3}
QUICK_NETWORKS = ("resnet18", "mobilenet", "bert")
KINDS = ("matrix", "convolution", "depthwise")
WINDOW = 9


def vary(instance: AcceleratorInstance) -> None:
    chance, parameters = instance.chance, instance.card["parameters"]
    parameters["array"] = {side: chance.choice([8, 16, 32]) for side in ("columns", "rows")}
    # Fewer than the original's, whose best schedules would otherwise still be good.
    parameters["accumulators"] = chance.choice([4, 8])
    for name in "inputs", "weights", "outputs":
        parameters[name] = {"banks": chance.choice([1, 2, 4]), "bank_kb": chance.choice([16, 32, 64])}
    parameters["dram"] = {"bits": chance.choice([32, 64, 128]), "pj_per_bit": chance.choice([6, 11, 20])}


class Model:
    """The verifier's, except that it measures a layer only once for each schedule of its kind."""

    def __init__(self, instance: AcceleratorInstance, networks: Tables) -> None:
        self.instance = instance
        self.networks = list(networks.values())
        self.shapes = dict.fromkeys(shape for layers in self.networks for shape in repeats_by_shape(layers))
        self.accelerator = build(hardware.accelerator(instance.card["parameters"]))
        self.costs_of_kind = cache(self._costs_of_kind)

    def _costs_of_kind(self, name: str, schedule: str) -> dict[Shape, Cost]:
        settings = self.instance.card["parameters"] | {name: json.loads(schedule)}
        return {shape: layer_cost(self.accelerator, settings, shape) for shape in self.shapes if kind(shape) == name}

    def cost(self, values: Values) -> float:
        settings, costs = self.instance.settings(values), {}
        try:
            for name in KINDS:
                costs |= self.costs_of_kind(name, json.dumps(settings[name]))
        except Reject:
            return math.inf
        return mean_log(network_metrics(layers, costs)["edp"] for layers in self.networks)


def textbook(instance: AcceleratorInstance) -> Values:
    """By the rule in the card's description of the baseline."""
    parameters = instance.card["parameters"]
    array, block = parameters["array"], parameters["accumulators"]
    half = {name: buffer["banks"] * buffer["bank_kb"] * 512 for name, buffer in hardware.buffers(parameters).items()}

    def tile(length: int, unit: int) -> int:
        sizes = choices(instance.card["space"]["matrix.tile.K"])
        return int(max((size for size in sizes if size * unit <= length), default=1))

    side = math.isqrt(half["outputs"] * 8 // hardware.SUM_BITS)
    depth = min(half["inputs"], half["weights"]) // side
    filters, pixels = tile(side, array["columns"]), tile(side, block)
    dense = {"columns": "K", "rows": "C", "block.OX": block, "block.K": 1, "tile.K": filters}
    matrix = dense | {"tile.C": tile(depth, array["rows"]), "tile.OX": pixels}
    matrix |= {"inner_order": ["C", "K", "OX"], "outer_order": ["C", "K", "OX"]}
    convolution = dense | {"tile.C": tile(depth // WINDOW, array["rows"]), "tile.OY": pixels}
    convolution |= {"inner_order": ["F", "C", "K", "OY"], "outer_order": ["C", "K", "OX", "OY"]}
    depthwise = {"columns": "K", "rows": "OY", "block.OX": block, "tile.K": 1, "tile.OY": 1}
    depthwise |= {"inner_order": ["F", "K", "OY"], "outer_order": ["OX", "OY", "K"]}
    schedules = zip(KINDS, (matrix, convolution, depthwise), strict=True)
    return {f"{name}.{knob}": value for name, schedule in schedules for knob, value in schedule.items()}


def main() -> None:
    instance = AcceleratorInstance()
    draw = draw_short(instance.chance, QUICK_NETWORKS) if instance.quick else draw_matched(instance.chance, NETWORKS)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    model = Model(instance, draw.workloads)
    baseline = textbook(instance)
    instance.finish(baseline, [baseline], model.cost, steps=150 if instance.quick else 600)


if __name__ == "__main__":
    main()
