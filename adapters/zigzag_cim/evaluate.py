"""The stages: ZigZag measures what a network costs on in-memory macros, and `digits` what they do to accuracy."""

import json
from pathlib import Path

from adapters.zigzag_cim import measures
from adapters.zigzag_cim.workspace.hardware import BANKS, SIDES
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics, Reject

SETTINGS = {
    *(knob for _, knob in SIDES.values()),
    *("weight_sets", "cell_size", "dac_bits", "adc_bits", "activation_port_bits", "weight_port_bits"),
    *("hidden", "weight_bits", "activation_bits"),
    *("cell_noise", "read_noise", "first_seed", "trainings", "chips"),
}


def check(job: Job) -> Metrics:
    knobs = job.parameters | job.design
    if missing := SETTINGS - knobs.keys():
        raise BadChallenge(f"add these to the card's `parameters` or `space`: {', '.join(sorted(missing))}")
    if not {knobs["activation_port_bits"], knobs["weight_port_bits"]} <= BANKS.keys():
        raise Reject(f"a port has one of these widths: {', '.join(map(str, BANKS))}")
    if knobs["activation_bits"] % knobs["dac_bits"]:
        raise Reject("activation_bits must be a multiple of dac_bits")
    if knobs["adc_bits"] < 2:
        raise Reject("adc_bits must be at least 2, because ZigZag gives smaller converters no area")
    return {"area_mm2": measures.area(knobs)}


def build(job: Job) -> Metrics:
    """Measures the accuracy once for all workloads.

    `simulate` reports it, so that missing the floor is a rejection by a simulation, of which L2 and L3 have few.
    """
    (job.built / "accuracy").write_text(repr(measures.accuracy(job.parameters | job.design)))
    return {}


def simulate(job: Job, workload: Path) -> Metrics:
    cost = measures.cost(job.parameters | job.design, json.loads(workload.read_bytes()))
    return cost | {"accuracy": float((job.built / "accuracy").read_text())}
