"""Runs a RISC-V program on rvsim, on the machine that the card and the design describe."""

from pathlib import Path

import rvsim
from adapters.riscv.images import workload_image
from adapters.riscv.settings import Machine, settings
from adapters.riscv.workspace.costs import Section, area

from adapters.rvsim.machine import DEFAULTS, configuration, watermarks
from pytest_archeval.guest.kit import Crash, Job, Metrics, Reject, Timeout

MAX_CYCLES = 20_000_000
LINE_BUFFER_BYTES = 64 + 8
STRIDE_ENTRY_BYTES = 16
STORE_STREAMS_BYTES = 4 * 8


def prefetcher_bytes(prefetch: Section) -> int:
    tables = [prefetch["l1d"], prefetch["l2"]].count("stride")
    tables += bool(prefetch["load_l1_lines"] or prefetch["load_l2_lines"])
    entries: int = tables * prefetch["stride_entries"]
    return entries * STRIDE_ENTRY_BYTES + bool(prefetch["store_lines"]) * STORE_STREAMS_BYTES


def check(job: Job) -> Metrics:
    """The costs of the sections that the design sets: what the card fixes is not charged."""
    machine = settings(DEFAULTS, job.parameters, job.design)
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
        "area_mm2": area({name: machine[name] for name in job.design}),
        "storage_bytes": sum(size for name, size in buffers.items() if name in job.design),
    }
    return {name: cost for name, cost in costs.items() if cost}


def measure(machine: Machine, image: bytes) -> Metrics:
    simulator = rvsim.Simulator(configuration(machine), elf_data=image)
    status = simulator.run(limit=MAX_CYCLES)
    if status is None:
        raise Timeout(f"the program did not end within {MAX_CYCLES:,} cycles")
    if status:
        raise Crash(f"the program computed a wrong checksum or trapped (status {status})")
    stats = simulator.stats
    thousands = stats.instructions_retired / 1000
    metrics = {
        "ipc": stats.ipc,
        "cycles": stats.cycles,
        "branch_mpki": stats["core0.bp.committed.mispredicts"] / thousands,
        **{f"{name}_fills_pki": stats[f"core0.cache.{name}.fills"] / thousands for name in ("l1i", "l1d", "l2")},
    }
    if machine["memory"]["kind"] == "ddr5":
        hits, misses = (stats.query(f"memctrl0.ch0.*.row_{kind}").sum() for kind in ("hits", "misses"))
        metrics["row_hit_rate"] = hits / (hits + misses)
    return metrics


def simulate(job: Job, workload: Path) -> Metrics:
    return measure(settings(DEFAULTS, job.parameters, job.design), workload_image(workload))
