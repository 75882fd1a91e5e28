"""An instance has its own networks, area budget, array, price of a bank's port and DRAM."""

import math
from functools import partial
from itertools import product

from adapters.networks.generation.annealing import Values, choices
from adapters.networks.generation.draws import Tables, draw_matched, write_draw
from adapters.networks.generation.instance import Instance, mean_log
from adapters.networks.layers import repeats_by_shape
from adapters.zigzag_cost.cost import build

from adapters.zigzag.network import layer_cost, network_metrics
from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import Reject

NETWORKS = {"resnet18": 2, "mobilenet": 1, "vit": 2, "bert": 2}
QUICK_NETWORKS = {"resnet18": 1, "bert": 1}


def vary(instance: Instance) -> None:
    chance, parameters = instance.chance, instance.card["parameters"]
    instance.card["constraints"][0]["max"] = chance.choice([1.8, 2.2, 2.6, 4.5, 5, 6])
    columns, rows = chance.choice([(16, 32), (32, 16), (32, 32), (16, 64)])
    parameters["array"] = {"columns": columns, "rows": rows}
    parameters["bank_port_mm2"] = chance.choice([0.04, 0.06, 0.08, 0.1])
    parameters["dram"] = {"bits": chance.choice([32, 64, 128]), "pj_per_bit": chance.choice([6, 11, 20])}


def fits(instance: Instance, values: Values) -> bool:
    return bool(hardware.area_mm2(instance.settings(values)) <= instance.card["constraints"][0]["max"])


def cost(instance: Instance, networks: Tables, values: Values) -> float:
    if not fits(instance, values):
        return math.inf
    settings = instance.settings(values)
    accelerator = build(hardware.accelerator(settings))
    shapes = dict.fromkeys(shape for layers in networks.values() for shape in repeats_by_shape(layers))
    try:
        costs = {shape: layer_cost(accelerator, settings, shape) for shape in shapes}
    except Reject:
        return math.inf
    return mean_log(network_metrics(layers, costs)["edp"] for layers in networks.values())


def equal_buffers(accumulators: int, banks: int, bank_kb: int) -> Values:
    values: Values = {"accumulators": accumulators}
    for name in "inputs", "weights", "outputs":
        values |= {f"{name}.banks": banks, f"{name}.bank_kb": bank_kb}
    return values


def largest(instance: Instance, rising: list[Values]) -> Values:
    """The last that fits, or else the first."""
    return next((design for design in reversed(rising) if fits(instance, design)), rising[0])


def conventional(instance: Instance, accumulators: int, banks: int) -> Values:
    """By the rule in the card's description of the baseline."""
    sizes = choices(instance.card["space"]["inputs.bank_kb"])
    return largest(instance, [equal_buffers(accumulators, banks, kb) for kb in sizes])


def widest(instance: Instance, accumulators: int, bank_kb: int) -> Values:
    """A start for the search, which fills the area with banks."""
    counts = choices(instance.card["space"]["inputs.banks"])
    return largest(instance, [equal_buffers(accumulators, banks, bank_kb) for banks in counts])


def main() -> None:
    instance = Instance()
    draw = draw_matched(instance.chance, QUICK_NETWORKS if instance.quick else NETWORKS)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    measure = partial(cost, instance, draw.workloads)
    baseline = min((conventional(instance, *each) for each in product((8, 16), (2, 4, 8))), key=measure)
    guesses = [widest(instance, *each) for each in product((8, 16), (16, 32, 64))]
    instance.finish(baseline, [min(baseline, *guesses, key=measure)], measure, steps=25 if instance.quick else 180)


if __name__ == "__main__":
    main()
