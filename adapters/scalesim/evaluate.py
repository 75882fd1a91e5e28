"""The stages. A card's `problem` parameter says what the design describes: a chip, or a mapping onto a given one."""

import shutil
from pathlib import Path
from types import ModuleType

from adapters.networks import layers

from adapters.scalesim import chip, folds, schedule, tiling
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics, Reject

PROBLEMS = {"array": chip, "mapping": schedule}


def prepare(out: Path) -> None:
    """What surrounds SCALE-Sim is a part of the simulator, so the agent has it at L2."""
    for module in layers, folds, tiling, chip, schedule:
        copy = out / "tools" / f"{module.__name__.replace('.', '/')}.py"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(str(module.__file__), copy)


def check(job: Job) -> Metrics:
    try:
        return dict(problem(job).check(job.parameters | job.design))
    except tiling.NoTileFits as error:
        raise Reject(str(error)) from None


def simulate(job: Job, workload: Path) -> Metrics:
    try:
        return dict(problem(job).simulate(job.parameters | job.design, layers.read_layers(workload)))
    except layers.BadLayers as error:
        raise BadChallenge(str(error)) from None


def problem(job: Job) -> ModuleType:
    if job.parameters.get("problem") not in PROBLEMS:
        raise BadChallenge(f"the card's `parameters` must set `problem` to {' or '.join(PROBLEMS)}")
    return PROBLEMS[job.parameters["problem"]]
