"""An instance has its own networks, area budget, and prices of PEs, SRAM and bandwidth."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

from adapters.networks.generation.annealing import Values, choices
from adapters.networks.generation.draws import Tables, draw_networks, write_draw
from adapters.networks.generation.instance import AcceleratorInstance, mean_log, remembered

from adapters.scalesim import chip
from adapters.scalesim.tiling import NoTileFits

NETWORKS = ("resnet", "bottleneck", "mobilenet", "vit", "bert")
CONVENTIONS = list(product((16, 32, 64), ("os", "ws", "is"), (1 / 8, 1 / 4), (1 / 8, 1 / 4)))


def vary(instance: AcceleratorInstance) -> None:
    instance.card["constraints"][0]["max"] = instance.chance.choice([3, 4, 5, 6, 12, 14, 16, 20])
    prices = instance.card["parameters"]["area_um2"]
    for part, price in prices.items():
        prices[part] = price * instance.chance.choice([60, 80, 100, 130, 170]) // 100


def cost(instance: AcceleratorInstance, networks: Tables, values: Values) -> float:
    settings = instance.settings(values)
    if chip.area_mm2(settings) > instance.card["constraints"][0]["max"]:
        return math.inf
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


def with_side_arrays(design: Values, measure: Callable[[Values], float]) -> Values:
    """A second start for the search: narrow arrays for depthwise layers, in the place of some main arrays."""
    side = {"arrays.side.count": 16, "arrays.side.rows": 3, "arrays.side.columns": 1, "arrays.side.dataflows": "ws"}
    return min((design | side | {"arrays.main.count": count} for count in range(1, 9)), key=measure)


def main() -> None:
    instance = AcceleratorInstance()
    draw = draw_networks(instance.chance, bands=1 if instance.quick else 3, names=NETWORKS)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    measure = remembered(partial(cost, instance, draw.workloads))
    baseline = min((conventional(instance, *each) for each in CONVENTIONS), key=measure)
    starts = [baseline, with_side_arrays(baseline, measure)]
    instance.finish(baseline, starts, measure, steps=100 if instance.quick else 700)


if __name__ == "__main__":
    main()
