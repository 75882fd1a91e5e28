"""Take submitted RTL through synthesis, and on request to a routed layout, and test both RTL and cells."""

import shutil
from pathlib import Path

from adapters.icarus import evaluate as icarus
from adapters.icarus.bench import Testbench
from pytest_archeval.guest.kit import GateFail, Job, Metrics

from .flow import Flow
from .synthesis import TECHNOLOGY


def build(job: Job) -> Metrics:
    icarus.build(job)
    flow = Flow(job.parameters["top"], job.design)
    steps = flow.run(icarus.submitted(job).source, job.parameters["layout"])
    metrics = {name: value for found in steps for name, value in found.items()}
    shutil.copyfile(flow.netlist, job.built / "netlist.v")
    (job.built / "area").write_text(str(metrics["area_um2"]))
    return metrics


def simulate(job: Job, workload: Path) -> Metrics:
    """The cycles are those of the cells, which are what was built."""
    icarus.simulate(job, workload)
    metrics = simulate_cells(Testbench(workload, job.parameters), job.built / "netlist.v")
    nanoseconds = metrics["cycles_per_item"] * job.design["clock_period_ns"]
    area = float((job.built / "area").read_text())
    return metrics | {"function": 1, "ns_per_item": nanoseconds, "area_time": area * nanoseconds}


def simulate_cells(bench: Testbench, netlist: Path) -> Metrics:
    library = (TECHNOLOGY / "osu018_stdcells.v").read_text()
    report = bench.run_trusted(library + netlist.read_text(), ["-gspecify"])
    if not report.passed:
        raise GateFail("gate_simulation", report.excerpt)
    return report.metrics | {"gate_simulation": 1}
