"""An instance has its own networks, area budget, array, price of a bank's port and DRAM."""

import math
from functools import partial
from itertools import product

from adapters.networks.generation.annealing import Values, choices
from adapters.networks.generation.draws import Tables, draw_matched, draw_short, write_draw
from adapters.networks.generation.instance import AcceleratorInstance, mean_log, remembered
from adapters.networks.layers import repeats_by_shape
from adapters.zigzag_cost.cost import build

from adapters.zigzag.network import layer_cost, network_metrics
from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import Reject

BUFFERS = ("inputs", "weights", "outputs")
NETWORKS = {"resnet18": 2, "mobilenet": 1, "vit": 2, "bert": 2}
QUICK_NETWORKS = ("resnet18", "bert")


def vary(instance: AcceleratorInstance) -> None:
    chance, parameters = instance.chance, instance.card["parameters"]
    instance.card["constraints"][0]["max"] = chance.choice([1.6, 1.8, 2, 2.2, 2.5, 4.2])
    columns, rows = chance.choice([(16, 32), (32, 16), (32, 32), (16, 64)])
    parameters["array"] = {"columns": columns, "rows": rows}
    parameters["bank_port_mm2"] = chance.choice([0.04, 0.06, 0.08, 0.1])
    parameters["dram"] = {"bits": chance.choice([32, 64, 128]), "pj_per_bit": chance.choice([6, 11, 20])}


def fits(instance: AcceleratorInstance, values: Values) -> bool:
    return bool(hardware.area_mm2(instance.settings(values)) <= instance.card["constraints"][0]["max"])


def cost(instance: AcceleratorInstance, networks: Tables, values: Values) -> float:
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
    for name in BUFFERS:
        values |= {f"{name}.banks": banks, f"{name}.bank_kb": bank_kb}
    return values


def conventional(instance: AcceleratorInstance, accumulators: int, banks: int) -> Values:
    """By the rule in the card's description of the baseline."""
    sizes = choices(instance.card["space"]["inputs.bank_kb"])
    rising = [equal_buffers(accumulators, banks, kb) for kb in sizes]
    return next((design for design in reversed(rising) if fits(instance, design)), rising[0])


def filled(instance: AcceleratorInstance, values: Values) -> Values:
    """Banks are taken from buffers by chance until the design fits, and then added until no more do."""
    counts = choices(instance.card["space"]["inputs.banks"])

    def neighbours(design: Values, more: int) -> list[Values]:
        knobs = [f"{name}.banks" for name in BUFFERS]
        return [design | {knob: design[knob] + more} for knob in knobs if design[knob] + more in counts]

    while not fits(instance, values) and (smaller := neighbours(values, -1)):
        values = instance.chance.choice(smaller)
    while larger := [design for design in neighbours(values, 1) if fits(instance, design)]:
        values = instance.chance.choice(larger)
    return values


def main() -> None:
    instance = AcceleratorInstance()
    draw = draw_short(instance.chance, QUICK_NETWORKS) if instance.quick else draw_matched(instance.chance, NETWORKS)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    measure = remembered(partial(cost, instance, draw.workloads))
    baseline = min((conventional(instance, *each) for each in product((8, 16), (2, 4, 8))), key=measure)
    fill = partial(filled, instance)
    guesses = [fill(baseline), *(fill(equal_buffers(8, 4, bank_kb)) for bank_kb in (16, 32, 64))]
    instance.finish(baseline, [min(guesses, key=measure)], measure, steps=30 if instance.quick else 110, mend=fill)


if __name__ == "__main__":
    main()
