"""The problem `array`: the area of a chip whose arrays share three SRAMs, and the time that it takes for a network."""

from typing import Any

from adapters.networks.layers import Layer, repeats_by_shape

from adapters.scalesim.tiling import Core, best_tiling, check_fit, lowered

Settings = dict[str, Any]
"""The card's parameters and the design's knobs together."""
SRAMS = ("ifmap_kb", "filter_kb", "ofmap_kb")


def check(settings: Settings) -> dict[str, float]:
    for core, dataflow in modes(settings):
        check_fit(core, dataflow)
    return {"area_mm2": area_mm2(settings)}


def area_mm2(settings: Settings) -> float:
    um2 = settings["area_um2"]
    area = sum(settings[name] for name in SRAMS) * um2["sram_kb"]
    area += settings["dram_bytes_per_cycle"] * um2["dram_byte_per_cycle"]
    for kind in settings["arrays"].values():
        pe = um2["pe"] + um2["further_dataflow"] * kind["dataflows"].count("+")
        area += kind["count"] * (kind["rows"] * kind["columns"] * pe + (kind["rows"] + kind["columns"]) * um2["port"])
    return float(area) / 1e6


def simulate(settings: Settings, layers: list[Layer]) -> dict[str, float]:
    """The layers run one after another, each in the mode that is fastest for it."""
    bandwidth = settings["dram_bytes_per_cycle"]
    metrics = dict.fromkeys(["cycles", "compute_cycles", "dram_bytes"], 0.0)
    for shape, repeats in repeats_by_shape(layers).items():
        tilings = [best_tiling(lowered(shape), core, dataflow, bandwidth) for core, dataflow in modes(settings)]
        tiling = min(tilings, key=lambda each: (each.cycles(bandwidth), each.dram_bytes))
        metrics["cycles"] += repeats * tiling.cycles(bandwidth)
        metrics["compute_cycles"] += repeats * tiling.compute_cycles
        metrics["dram_bytes"] += repeats * tiling.dram_bytes
    return metrics


def modes(settings: Settings) -> list[tuple[Core, str]]:
    """Each kind of array that the chip has, with each of its dataflows."""
    srams = {name: settings[name] for name in SRAMS}
    return [
        (Core(kind["rows"], kind["columns"], arrays=kind["count"], **srams), dataflow)
        for kind in settings["arrays"].values()
        for dataflow in kind["dataflows"].split("+")
        if kind["count"]
    ]
