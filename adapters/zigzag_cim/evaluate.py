"""The stages: ZigZag measures a network's cost on in-memory macros, and `digits` its accuracy."""

import json
from pathlib import Path

from adapters.accuracy import digits
from adapters.zigzag_cost.cost import build, cheapest, every_order, layer_node, unroll

from adapters.zigzag_cim.workspace import hardware
from pytest_archeval.guest.kit import Job, Metrics, Reject


def check(job: Job) -> Metrics:
    knobs = job.parameters | job.design
    if knobs["activation_bits"] % knobs["dac_bits"]:
        raise Reject("activation_bits must be a multiple of dac_bits")
    if knobs["adc_bits"] < 2:
        raise Reject("adc_bits must be at least 2, because ZigZag gives smaller converters no area")
    return {"area_mm2": build(hardware.in_memory(knobs)).operational_array.area}


def simulate(job: Job, workload: Path) -> Metrics:
    """The workload may fix the network, or leave it to the design."""
    knobs = job.parameters | job.design | json.loads(workload.read_bytes())
    bits = {name: knobs[name] for name in ("weight_bits", "activation_bits")}
    hidden = (knobs["hidden"],) if knobs["hidden"] else ()
    network = digits.Network(tuple(knobs.get("convolutions", ())), hidden, **bits)
    macros = build(hardware.in_memory(knobs))

    w, a = bits.values()
    product = {
        "equation": "O[k][ox]+=W[k][c]*I[c][ox]",
        "operand_precision": {"W": w, "I": a, "O": hardware.SUM_BITS, "O_final": a},
    }
    costs = []
    for layer in network.layers:
        sizes = {"K": layer.filters, "C": layer.fan_in, "OX": layer.output_side**2 * knobs["batch"]}
        array = [("K", knobs["columns"]), ("C", knobs["rows"]), (knobs["macro_split"], knobs["macros"])]
        spatial, steps = unroll(sizes, array)
        node = layer_node(product, spatial, steps)
        costs.append(cheapest(macros, node, every_order(steps, [["OX"], ["C"], ["K"]])))
    energy = float(sum(cost.energy_total for cost in costs)) / 1000 / knobs["batch"]
    time = float(sum(cost.latency_total2 * cost.tclk for cost in costs)) / knobs["batch"]
    crossbar = digits.Crossbar(knobs["rows"], knobs["adc_bits"], knobs["dac_bits"])
    return {
        "edp": energy * time,
        "energy_nj": energy,
        "time_ns": time,
        "accuracy": digits.accuracy(network, crossbar, knobs["seed"]),
    }
