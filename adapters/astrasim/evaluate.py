"""Runs a sequence of collectives on ASTRA-sim's analytical network."""

import json
import re
from pathlib import Path
from typing import Any

from adapters.installed.programs import run_installed

from adapters.astrasim import chakra
from pytest_archeval.guest.kit import Crash, Job, Metrics

PROGRAM = "build/astra_analytical/build/bin/AstraSim_Analytical_Congestion_"


def check(job: Job) -> Metrics:
    design, npus = job.design, job.parameters["npus"]
    at_once = max(peers(algorithm, npus) for algorithm in design["algorithm"].values())
    return {"outstanding_messages": at_once * design["directions"] * design["active_chunks"]}


def simulate(job: Job, workload: Path) -> Metrics:
    setup = job.parameters | job.design
    inputs = {
        "system": system(setup),
        "network": network(setup),
        "remote-memory": {"memory-type": "NO_MEMORY_EXPANSION"},
    }
    for name, content in inputs.items():
        Path(name).write_text(json.dumps(content))
    trace = chakra.trace(json.loads(workload.read_bytes()))
    for npu in range(setup["npus"]):
        Path(f"workload.{npu}.et").write_bytes(trace)

    program = PROGRAM + ("Aware" if setup["congestion"] else "Unaware")
    files = [f"--{name}-configuration={name}" for name in [*inputs, "workload"]]
    output = run_installed(program, *files, f"--num-queues-per-dim={setup['directions']}")
    return {"cycles": cycles(output, setup["npus"])}


def peers(algorithm: str, npus: int) -> int:
    """How many messages one chunk can have on the way from one NPU."""
    if algorithm.startswith("direct"):
        return min(int(algorithm.removeprefix("direct") or npus), npus - 1)
    return 2 if algorithm == "doubleBinaryTree" else 1


def system(setup: dict[str, Any]) -> dict[str, Any]:
    algorithms = dict.fromkeys(chakra.COLLECTIVES, "ring") | setup["algorithm"]
    return {
        **{f"{collective.replace('_', '-')}-implementation": [name] for collective, name in algorithms.items()},
        "preferred-dataset-splits": setup["chunks"],
        "active-chunks-per-dimension": setup["active_chunks"] * setup["directions"],
        "endpoint-delay": setup["endpoint_delay_ns"],
        "local-mem-bw": setup["memory_gb_per_s"],
        "scheduling-policy": "LIFO",
        "collective-optimization": "baseline",
    }


def network(setup: dict[str, Any]) -> dict[str, Any]:
    links = {"Switch": 1, "Ring": 2, "FullyConnected": setup["npus"] - 1}[setup["topology"]]
    return {
        "topology": [setup["topology"]],
        "npus_count": [setup["npus"]],
        "bandwidth": [setup["npu_gib_per_s"] / links],
        "latency": [setup["link_latency_ns"]],
    }


def cycles(output: str, npus: int) -> int:
    """When the last NPU finished. The simulator exits with 0 even when some never do."""
    finished = dict(re.findall(r"sys\[(\d+)\] finished, (\d+) cycles", output))
    if len(finished) != npus:
        raise Crash(f"only {len(finished)} of {npus} NPUs finished\n{output[-2000:]}")
    return max(map(int, finished.values()))
