"""Replays traces through a submitted branch predictor, BTB or replacement policy."""

import json
import sys
from pathlib import Path

from adapters.policy.stages import build, libraries, trace
from adapters.policy.workspace.policy.compile import shared_object

from pytest_archeval.guest.kit import Job, Metrics, run

__all__ = ["build", "prepare", "simulate"]

HERE = Path(__file__).parent
SETTINGS = ("warmup_instructions", "warmup_accesses", "instructions", "accesses", "l2_sets")


def prepare(out: Path) -> None:
    (out / "tools").mkdir(exist_ok=True)
    shared_object(HERE / "simulator/engine.cc", out / "tools/engine.so")


def simulate(job: Job, workload: Path) -> Metrics:
    options = {"engine": "/prepared/replay/tools/engine.so", **libraries(job)}
    options |= {name.replace("_", "-"): job.parameters[name] for name in SETTINGS if name in job.parameters}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    output = run([sys.executable, HERE / "simulator/replay.py", *arguments, trace(workload, HERE / "workloads")])
    metrics: Metrics = json.loads(output)
    return metrics
