"""Runs a RISC-V program on gem5, on the machine that the card and the design describe."""

import json
import re
from pathlib import Path

from adapters.installed.programs import INSTALLATION, run_installed
from adapters.riscv.images import workload_image
from adapters.riscv.settings import settings
from adapters.riscv.workspace.costs import CACHE_TABLES, CLOCK_GHZ, area, latency

from pytest_archeval.guest.kit import Crash, Job, Metrics

HERE = Path(__file__).parent
DEFAULTS = HERE / "workspace/machine.json"
# gem5 embeds the system's Python, which must not find the sandbox's.
SYSTEM_PYTHON = {"PATH": "/usr/bin", "PYTHONPATH": ""}


def check(job: Job) -> Metrics:
    machine = settings(DEFAULTS, job.parameters, job.design)
    return {"area_mm2": area({name: machine[name] for name in job.design})}


def parse(stats: str) -> Metrics:
    counters = {name: int(count) for name, count in re.findall(r"^(\S+) +(\d+) ", stats, re.MULTILINE)}
    instructions, cycles = counters.get("simInsts"), counters.get("system.cpu.numCycles")
    if not (instructions and cycles and "End Simulation Statistics" in stats):
        raise Crash("gem5 left no complete statistics")
    # gem5 leaves out a cache's counters that are zero.
    events = {f"{name}_mpki": f"system.{name}.demandMshrMisses::total" for name in CACHE_TABLES}
    events["branch_mpki"] = "system.cpu.commit.branchMispredicts"
    rates = {metric: counters.get(name, 0) * 1000 / instructions for metric, name in events.items()}
    return {"ipc": instructions / cycles, "cycles": cycles, **rates}


def simulate(job: Job, workload: Path) -> Metrics:
    machine = settings(DEFAULTS, job.parameters, job.design)
    caches = {name: {**machine[name], "latency": latency(name, machine[name])} for name in CACHE_TABLES}
    Path("machine.json").write_text(json.dumps({**machine, **caches, "ghz": CLOCK_GHZ}))
    Path("program").write_bytes(workload_image(workload))
    gem5 = min(INSTALLATION.glob("build/RISCV/gem5.*"))  # gem5.fast before gem5.opt
    run_installed(str(gem5), "--outdir=out", HERE / "system.py", "machine.json", "program", **SYSTEM_PYTHON)
    return parse(Path("out/stats.txt").read_text())
