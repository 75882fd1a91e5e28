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
    """Each collective has a run of its own, because the speed of reductions is set for a whole run."""
    setup = job.parameters | job.design
    operations = json.loads(workload.read_bytes())
    return {"cycles": sum(run_collective(setup, collective, size) for collective, size in operations)}


def run_collective(setup: dict[str, Any], collective: str, size: int) -> int:
    inputs = {
        "system": system(setup, collective),
        "network": network(setup),
        "remote-memory": {"memory-type": "NO_MEMORY_EXPANSION"},
    }
    for name, content in inputs.items():
        Path(name).write_text(json.dumps(content))
    for npu in range(setup["npus"]):
        Path(f"workload.{npu}.et").write_bytes(chakra.trace(collective, size))

    program = PROGRAM + ("Aware" if setup["congestion"] else "Unaware")
    files = [f"--{name}-configuration={name}" for name in [*inputs, "workload"]]
    output = run_installed(program, *files, f"--num-queues-per-dim={setup['directions']}")
    return cycles(output, setup["npus"])


def peers(algorithm: str, npus: int) -> int:
    """How many messages one chunk can have on the way from one NPU."""
    if algorithm.startswith("direct"):
        return min(int(algorithm.removeprefix("direct") or npus), npus - 1)
    return 2 if algorithm == "doubleBinaryTree" else 1


def share_charged(algorithm: str, npus: int) -> float:
    """The share of an algorithm's reductions for which ASTRA-sim takes time.

    Its halvingDoubling reduces each message at half of its size, and the last one not at all. That is N/2 - 1 of the
    N - 1 shards that an NPU receives. Slowing the memory by this share gives each chunk the time that it is due.
    """
    return (npus / 2 - 1) / (npus - 1) if algorithm == "halvingDoubling" else 1


def system(setup: dict[str, Any], collective: str) -> dict[str, Any]:
    algorithm = setup["algorithm"].get(collective, "ring")
    if algorithm == "halvingDoubling" and setup["npus"] == 2:
        algorithm = "ring"  # The same exchange, but its one reduction is charged.
    algorithms = dict.fromkeys(chakra.COLLECTIVES, "ring") | {collective: algorithm}
    return {
        **{f"{kind.replace('_', '-')}-implementation": [name] for kind, name in algorithms.items()},
        "preferred-dataset-splits": setup["chunks"],
        "active-chunks-per-dimension": setup["active_chunks"] * setup["directions"],
        "endpoint-delay": setup["endpoint_delay_ns"],
        "local-mem-bw": setup["memory_gb_per_s"] * share_charged(algorithm, setup["npus"]),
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
