"""Measures a deployment of several models on one cluster of GPUs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from adapters.aiconfigurator.simulator.serving.cluster import Cluster, Hour
from adapters.aiconfigurator.simulator.serving.steps import MODES, Instance, Unworkable, step_ms
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics, Reject


def check(job: Job) -> Metrics:
    with blame():
        return Cluster(job.parameters).resources(job.design)


def simulate(job: Job, workload: Path) -> Metrics:
    with blame():
        return Cluster(job.parameters).serve(job.design, read_hour(workload, job.parameters["services"]))


def read_hour(workload: Path, services: dict[str, Any]) -> Hour:
    hour: Hour = json.loads(workload.read_bytes())
    for name, service in services.items():
        if hour[name]["rate"] <= 0:
            raise BadChallenge(f"{workload.name}: {name}.rate must be positive")
        for length in ("input", "output"):
            if type(hour[name][length]) is not int or not 1 <= hour[name][length] <= service[f"max_{length}"]:
                raise BadChallenge(f"{workload.name}: {name}.{length} must be a whole number from 1 to max_{length}")
    return hour


@contextmanager
def blame() -> Iterator[None]:
    try:
        yield
    except Unworkable as broken:
        raise Reject(str(broken)) from None
    except KeyError as key:
        raise BadChallenge(f"the card's parameters, its space or a workload lacks {key}") from None
    except LookupError as missing:
        raise BadChallenge(str(missing)) from None


def load_tables() -> None:
    """Reading the card's tables takes seconds, so it is done once, before each job's fork."""
    parameters = yaml.safe_load(Path("/challenge/challenge.yaml").read_bytes())["parameters"]
    for service in parameters["services"].values():
        for phase in MODES:
            step_ms(Instance(parameters["gpu"], service["model"], tp=2), phase, 1, 1024)


with suppress(Exception):  # The first job meets the same fault, and reports it.
    load_tables()
