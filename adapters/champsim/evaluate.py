"""Runs submitted policies in ChampSim, through the bridge modules."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from adapters.installed.programs import INSTALLATION, run_installed
from adapters.policy.stages import build, libraries, trace

from adapters.champsim.workspace.packed import unpack
from pytest_archeval.guest.kit import Crash, Job, Metrics

__all__ = ["build", "prepare", "simulate"]


def prepare(out: Path) -> None:
    for packed in Path(__file__).with_name("workloads").glob("*.packed.xz"):
        name = packed.name.replace(".packed.xz", ".gz")
        (out / "workloads" / name).write_bytes(gzip.compress(b"".join(unpack(packed)), compresslevel=1, mtime=0))


def simulate(job: Job, workload: Path) -> Metrics:
    policies = {f"ARCHEVAL_{kind.upper()}": str(library) for kind, library in libraries(job).items()}
    warmup, instructions = job.parameters["warmup_instructions"], job.parameters["instructions"]
    options = ["-w", str(warmup), "-i", str(instructions), "--json", "result.json"]
    path = trace(workload, Path("/prepared/champsim/workloads"))
    program = f"bin/{job.parameters.get('executable', 'archeval')}"
    if not (INSTALLATION / program).exists():
        raise Crash(f"Your ChampSim has no {program}. Build it as docs/simulators/champsim.md describes.")
    log = run_installed(program, *options, path, **policies)
    return parse(log, Path("result.json").read_text(), policies, instructions)


def parse(log: str, result: str, variables: Iterable[str], instructions: int) -> Metrics:
    for variable in variables:
        if log.count(f"Loaded {variable}\n") != 1:
            raise Crash(f"ChampSim must load {variable} once: select its bridge module in one place in archeval.json")
    if "Reached end of trace" in log:
        raise Crash("The trace is shorter than the card's warmup_instructions and instructions together.")
    measured = json.loads(result)[0]["roi"]
    (core,) = measured["cores"]
    if core["instructions"] < instructions:
        raise Crash("ChampSim ended before the last instruction.")
    thousands = core["instructions"] / 1000
    l1d, llc = measured["cpu0_L1D"], measured["LLC"]
    llc_reads = [llc[kind] for kind in ("LOAD", "RFO", "PREFETCH")]
    return {
        "ipc": core["instructions"] / core["cycles"],
        "branch_mpki": sum(core["mispredict"].values()) / thousands,
        "conditional_mpki": core["mispredict"]["BRANCH_CONDITIONAL"] / thousands,
        "conditional_misses": core["mispredict"]["BRANCH_CONDITIONAL"],
        "l1d_mpki": (l1d["LOAD"]["miss"][0] + l1d["WRITE"]["miss"][0]) / thousands,
        "llc_mpki": sum(reads["miss"][0] for reads in llc_reads) / thousands,
        "llc_accesses": sum(reads["hit"][0] + reads["miss"][0] for reads in llc_reads),
        "useful_prefetches": l1d["useful prefetch"],
        "useless_prefetches": l1d["useless prefetch"],
    }
