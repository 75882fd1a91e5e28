"""An instance has its own networks, area budget, and prices of PEs, SRAM and bandwidth."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

from adapters.networks.generation.annealing import Values, choices
from adapters.networks.generation.draws import Tables, draw_networks, write_draw
from adapters.networks.generation.instance import AcceleratorInstance, mean_log, remembered

from adapters.scalesim import chip
from adapters.scalesim.tiling import NoTileFits

NETWORKS = ("resnet", "bottleneck", "mobilenet", "vit", "bert")
CONVENTIONS = list(product((16, 32, 64), ("os", "ws", "is"), (1 / 8, 1 / 4), (1 / 8, 1 / 4)))
MOST_BANDWIDTH = 256


def vary(instance: AcceleratorInstance) -> None:
    instance.card["constraints"][0]["max"] = instance.chance.choice([3, 4, 5, 6, 12, 14, 16, 20])
    prices = instance.card["parameters"]["area_um2"]
    for part, price in prices.items():
        prices[part] = price * instance.chance.choice([60, 80, 100, 130, 170]) // 100


def fits(instance: AcceleratorInstance, values: Values) -> bool:
    budget: float = instance.card["constraints"][0]["max"]
    return chip.area_mm2(instance.settings(values)) <= budget


def cost(instance: AcceleratorInstance, networks: Tables, values: Values) -> float:
    if not fits(instance, values):
        return math.inf
    settings = instance.settings(values)
    try:
        chip.check(settings)
    except NoTileFits:
        return math.inf
    return mean_log(chip.simulate(settings, layers)["cycles"] for layers in networks.values())


def conventional(
    instance: AcceleratorInstance, side: int, dataflow: str, sram_share: float, dram_share: float
) -> Values:
    """By the rule in the card's description of the baseline."""
    prices, budget = instance.card["parameters"]["area_um2"], instance.card["constraints"][0]["max"] * 1e6

    def most(knob: str, price: float, area: float) -> int:
        options = choices(instance.card["space"][knob])
        return int(max((amount for amount in options if amount * price <= area), default=options[0]))

    kb = most("ifmap_kb", 3 * prices["sram_kb"], budget * sram_share)
    bandwidth = most("dram_bytes_per_cycle", prices["dram_byte_per_cycle"], budget * dram_share)
    rest = budget - 3 * kb * prices["sram_kb"] - bandwidth * prices["dram_byte_per_cycle"]
    count = most("arrays.main.count", side * side * prices["pe"] + 2 * side * prices["port"], rest)
    main = {"count": count, "rows": side, "columns": side, "dataflows": dataflow}
    absent = {"count": 0, "rows": 8, "columns": 8, "dataflows": dataflow}
    values = {f"arrays.main.{name}": value for name, value in main.items()}
    values |= {f"arrays.side.{name}": value for name, value in absent.items()}
    return values | dict.fromkeys(chip.SRAMS, kb) | {"dram_bytes_per_cycle": bandwidth}


def with_side_arrays(instance: AcceleratorInstance, design: Values) -> Iterator[Values]:
    """Other starts for the search: narrow arrays for depthwise layers, and a few main arrays that fill the area."""
    side = {"arrays.side.count": 8, "arrays.side.rows": 9, "arrays.side.columns": 1, "arrays.side.dataflows": "ws"}
    bandwidth = design["dram_bytes_per_cycle"]
    for count, columns, more_bandwidth in product((1, 2, 4), (32, 64), (0, bandwidth // 8 * 4)):
        shape = design | side | {"arrays.main.count": count, "arrays.main.columns": columns}
        shape["dram_bytes_per_cycle"] = min(bandwidth + more_bandwidth, MOST_BANDWIDTH)
        sized = [shape | {"arrays.main.rows": rows} for rows in choices(instance.card["space"]["arrays.main.rows"])]
        yield from [each for each in sized if fits(instance, each)][-1:]


def main() -> None:
    instance = AcceleratorInstance()
    draw = draw_networks(instance.chance, bands=1 if instance.quick else 3, names=NETWORKS)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    measure = remembered(partial(cost, instance, draw.workloads))
    baseline = min((conventional(instance, *each) for each in CONVENTIONS), key=measure)
    starts = [baseline, min(with_side_arrays(instance, baseline), key=measure)]
    instance.finish(baseline, starts, measure, steps=100 if instance.quick else 700)


if __name__ == "__main__":
    main()
