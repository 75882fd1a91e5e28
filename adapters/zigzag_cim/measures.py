"""The three measurements of a design. `knobs` holds the card's parameters and the design together."""

import math
from types import SimpleNamespace
from typing import Any

from adapters.accuracy import digits
from adapters.zigzag_cost.cost import build, evaluate, every_order, layer_node, unroll
from zigzag.datatypes import LayerOperand
from zigzag.hardware.architecture.memory_port import DataDirection
from zigzag.mapping.data_movement import DataMoveAttr, DataMovePattern

from adapters.zigzag_cim.workspace import hardware
from pytest_archeval.guest.kit import Reject

Knobs = dict[str, Any]
Product = dict[str, int]
"""A layer as a matrix product: `K` filters, a fan-in of `C`, `pixels` for each input, and the `times` it occurs."""


def _reads(pattern: Any) -> SimpleNamespace:
    counts = pattern.get_attribute(DataMoveAttr.DATA_ELEM_MOVE_COUNT)
    return SimpleNamespace(rd_out_to_low=counts.get(DataDirection.RD_OUT_TO_LOW))


# For cells that hold several weights, ZigZag 3.9.1 asks for this count under a name that it no longer defines.
DataMovePattern.data_elem_move_count = property(_reads)


def area(knobs: Knobs) -> float:
    return float(build(hardware.in_memory(knobs)).operational_array.area) + hardware.port_area(knobs)


def accuracy(knobs: Knobs) -> float:
    crossbar = digits.Crossbar(
        knobs["rows"],
        knobs["adc_bits"],
        knobs["dac_bits"],
        cell_noise=knobs["cell_noise"] / math.sqrt(knobs["cell_size"]),
        read_noise=knobs["read_noise"],
    )
    seeds = range(knobs["first_seed"], knobs["first_seed"] + knobs["trainings"])
    return digits.accuracy(classifier(knobs), crossbar, seeds, knobs["chips"])


def cost(knobs: Knobs, workload: dict[str, Any]) -> dict[str, float]:
    """For each input of a batch."""
    macros = build(hardware.in_memory(knobs))
    array = [(loop, knobs[knob]) for loop, knob in hardware.SIDES.values()]
    activation_bits = knobs["activation_bits"]
    bits = {"W": knobs["weight_bits"], "I": activation_bits, "O": hardware.SUM_BITS, "O_final": activation_bits}
    product = {"equation": "O[k][ox]+=W[k][c]*I[c][ox]", "operand_precision": bits}
    energy_nj = time_ns = 0.0
    for layer in layers(knobs, workload):
        spatial, steps = unroll({"K": layer["K"], "C": layer["C"], "OX": layer["pixels"] * workload["batch"]}, array)
        runs = list(evaluate(macros, layer_node(product, spatial, steps), every_order(steps, [["OX"], ["C"], ["K"]])))
        if not runs:
            raise Reject("the data of a layer do not fit the buffers")
        best = min(runs, key=lambda run: run.energy_total * cycles(run))
        share = layer["times"] / workload["batch"]
        energy_nj += float(best.energy_total) / 1000 * share
        time_ns += float(cycles(best) * best.tclk) * share
    return {"edp": energy_nj * time_ns, "energy_nj": energy_nj, "time_ns": time_ns}


def cycles(run: Any) -> float:
    """ZigZag lets a macro compute with weights that are still arriving, if they are loaded only once. Here it waits."""
    first_weights = run.real_data_trans_cycle[LayerOperand("W")][1].get(DataDirection.RD_OUT_TO_LOW)
    return float(run.latency_total2 + max(0, first_weights - run.data_onloading_cycle))


def classifier(knobs: Knobs) -> digits.Network:
    hidden = (knobs["hidden"],) if knobs["hidden"] else ()
    return digits.Network((), hidden, knobs["weight_bits"], knobs["activation_bits"])


def layers(knobs: Knobs, workload: dict[str, Any]) -> list[Product]:
    """A workload without layers of its own runs the classifier."""
    if "layers" in workload:
        return list(workload["layers"])
    return [{"K": layer.filters, "C": layer.fan_in, "pixels": 1, "times": 1} for layer in classifier(knobs).layers]
