"""The stages. A card's `problem` parameter says what the design describes: a mapping or buffers."""

from pathlib import Path

from adapters.networks.layers import BadLayers, read_layers, repeats_by_shape
from adapters.zigzag_cost.cost import build

from adapters.zigzag.network import PROBLEMS, layer_cost, network_metrics
from adapters.zigzag.workspace import hardware
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics


def check(job: Job) -> Metrics:
    if job.parameters.get("problem") == "in_memory":
        raise BadChallenge("in-memory macros have an adapter of their own: write `adapter: zigzag_cim` in the card")
    if job.parameters.get("problem") not in PROBLEMS:
        raise BadChallenge(f"the card's `parameters` must set `problem` to {' or '.join(PROBLEMS)}")
    return {"area_mm2": hardware.area_mm2(job.parameters | job.design)}


def simulate(job: Job, workload: Path) -> Metrics:
    try:
        layers = read_layers(workload)
    except BadLayers as error:
        raise BadChallenge(str(error)) from None
    settings = job.parameters | job.design
    accelerator = build(hardware.accelerator(settings))
    costs = {shape: layer_cost(accelerator, settings, shape) for shape in repeats_by_shape(layers)}
    return network_metrics(layers, costs)
