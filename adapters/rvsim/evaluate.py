"""Runs a workload on rvsim, on the machine that the card and the design describe."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import rvsim
from adapters.riscv import images
from adapters.riscv.settings import Machine, settings

from adapters.rvsim.emulator import registers_after
from adapters.rvsim.machine import DEFAULTS, configuration, watermarks
from adapters.rvsim.workspace.costs import Design, Section, area, clock_mhz
from adapters.rvsim.workspace.programs.inputs import DRIVER, executable
from pytest_archeval.guest.kit import BadChallenge, Crash, Job, Metrics, Reject, Timeout, run

LENGTHS = {"warmup": 300_000, "instructions": 500_000}
MAX_CYCLES_PER_INSTRUCTION = 100
SAMPLE_SEED = 0
L2_COUNTERS = "misses", "mshr_hits", "prefetches.issued"
LINE_BUFFER_BYTES = 64 + 8
STRIDE_ENTRY_BYTES = 16
STORE_STREAMS_BYTES = 4 * 8


def prepare(out: Path) -> None:
    source = Path(__file__).parent / "workspace/programs/driver.c"
    options = *images.FLAGS, "-I", images.HERE / "workspace/programs", "-T", images.HERE / "link.ld"
    run([sys.executable, "-m", "ziglang", "cc", *options, source, "-o", out / "tools" / DRIVER.name])


def whole_machine(parameters: Mapping[str, Any], design: Design) -> Machine:
    sections = {name: section for name, section in parameters.items() if name not in LENGTHS}
    return settings(DEFAULTS, sections, design)


def lengths(parameters: Mapping[str, Any]) -> tuple[int, int]:
    """The instructions of the warm-up, and those that are measured."""
    warmup, instructions = (parameters.get(name, default) for name, default in LENGTHS.items())
    if not all(type(length) is int and length > 0 for length in (warmup, instructions)):
        raise BadChallenge("the parameters `warmup` and `instructions` must be whole numbers above 0")
    return warmup, instructions


def designed(machine: Machine, design: Design) -> Design:
    """The sections in which the design sets a knob. The others cost nothing."""
    return {name: machine[name] for name in design}


def prefetcher_bytes(prefetch: Section) -> int:
    tables = [prefetch["l1d"], prefetch["l2"]].count("stride")
    tables += bool(prefetch["load_l1_lines"] or prefetch["load_l2_lines"])
    entries: int = tables * prefetch["stride_entries"]
    return entries * STRIDE_ENTRY_BYTES + bool(prefetch["store_lines"]) * STORE_STREAMS_BYTES


def static_costs(parameters: Mapping[str, Any], design: Design) -> Metrics:
    machine = whole_machine(parameters, design)
    dram = machine["dram"]
    high, low = watermarks(dram)
    if low >= high:
        raise Reject(f"draining starts at {high} writes and stops at {low}: it must stop below its start")
    buffers = {
        "mshrs": sum(machine["mshrs"].values()) * LINE_BUFFER_BYTES,
        "prefetch": prefetcher_bytes(machine["prefetch"]),
        "dram": (dram["read_queue"] + dram["write_queue"]) * LINE_BUFFER_BYTES,
    }
    costs = {
        "area_mm2": area(designed(machine, design)),
        "storage_bytes": sum(size for name, size in buffers.items() if name in design),
    }
    return {name: cost for name, cost in costs.items() if cost}


def check(job: Job) -> Metrics:
    return static_costs(job.parameters, job.design)


def advance(simulator: Any, instructions: int) -> None:
    limit = instructions * MAX_CYCLES_PER_INSTRUCTION
    reason, status = simulator.run_to(instructions=instructions, cycles=limit)
    if reason == "cycles":
        raise Timeout(f"{instructions:,} instructions did not end within {limit:,} cycles")
    if reason != "instructions":
        raise Crash(f"the program stopped ({reason}, status {status})")


def l2_fills(stats: Any) -> float:
    """The lines that the L2 fetched from memory. rvsim's `fills` leaves out those that an exclusive L2 passes up."""
    misses, joined, prefetches = (stats[f"core0.cache.l2.{name}"] for name in L2_COUNTERS)
    return float(misses - joined + prefetches)


def measure(parameters: Mapping[str, Any], design: Design, elf: bytes) -> Metrics:
    machine = whole_machine(parameters, design)
    mhz = clock_mhz(designed(machine, design))
    warmup, instructions = lengths(parameters)
    simulator = rvsim.Simulator(configuration(machine, mhz), elf_data=elf)
    advance(simulator, warmup)
    warmed_up = simulator.instructions_retired
    simulator.reset_stats()
    advance(simulator, instructions)
    stats = simulator.stats
    if [simulator.regs[number] for number in range(32)] != registers_after(elf, warmed_up + stats.instructions_retired):
        raise Crash("the program computed other values than it does on an emulator")
    thousands = stats.instructions_retired / 1000
    metrics = {
        "instructions_per_ns": stats.ipc * mhz / 1000,
        "ipc": stats.ipc,
        "cycles": stats.cycles,
        "clock_mhz": mhz,
        "branch_mpki": stats["core0.bp.committed.mispredicts"] / thousands,
        **{f"{name}_fills_pki": stats[f"core0.cache.{name}.fills"] / thousands for name in ("l1i", "l1d")},
        "l2_fills_pki": l2_fills(stats) / thousands,
    }
    if machine["memory"]["kind"] == "ddr5":
        hits, misses = (stats.query(f"memctrl0.ch0.*.row_{kind}").sum() for kind in ("hits", "misses"))
        metrics["row_hit_rate"] = hits / max(1, hits + misses)
    return metrics


def workload_executable(path: Path) -> bytes:
    try:
        workload = json.loads(path.read_bytes())
        if workload["seed"] == SAMPLE_SEED:
            raise ValueError(f"seed {SAMPLE_SEED} is the sample input, which the agent sees")
        return executable(workload)
    except KeyError as missing:
        raise BadChallenge(f"{path.name}: {missing} is missing. A workload has a `seed` and `phases`") from None
    except (TypeError, ValueError) as error:
        raise BadChallenge(f"{path.name}: {error}") from None


def simulate(job: Job, workload: Path) -> Metrics:
    return measure(job.parameters, job.design, workload_executable(workload))
