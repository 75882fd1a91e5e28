"""Test a submitted design with cocotb on Icarus Verilog."""

import shutil
from pathlib import Path

from pytest_archeval.guest.kit import BadChallenge, Job, Metrics

from .harness import missing_modules, run_tests
from .rules import confined

CHALLENGE = Path("/challenge")


def check(job: Job) -> Metrics:
    """A challenge may have no reference that would show its tests to be broken."""
    if "top" not in job.parameters or not set(_sources(job)) <= set(job.deliverables):
        raise BadChallenge("parameters: `top` must name the top module, and `sources` may list only deliverables")
    for workload in [*CHALLENGE.glob("workloads/*"), *CHALLENGE.glob("holdout/*")]:
        if not (workload / "runs.json").is_file() or not (workload / "src").is_dir():
            raise BadChallenge(f"the workload {workload.name} must be a directory with runs.json and src/")
        if missing := sorted(set(missing_modules(workload))):
            raise BadChallenge(f"the tests import {', '.join(missing)}, which the adapter does not have")
    return {}


def build(job: Job) -> Metrics:
    (job.built / "design.sv").write_text(confined(job.submission, _sources(job), job.parameters["top"]))
    return {}


def simulate(job: Job, workload: Path) -> Metrics:
    code = Path("code").absolute()
    shutil.copytree(CHALLENGE / "starter", code, copy_function=shutil.copyfile)
    # The tests compile the sources by their names, but must see only the text that was checked.
    first, *others = _sources(job)
    shutil.copyfile(job.built / "design.sv", code / first)
    for name in others:
        (code / name).write_text("")
    run_tests(workload, code.parent)
    return {"function": 1}


def _sources(job: Job) -> list[str]:
    return list(job.parameters.get("sources", job.deliverables))
