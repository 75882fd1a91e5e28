"""Runs simple out-of-order cores on one DDR4-3200 channel, with or without a RowHammer mitigation."""

import json
import os
import random
import shutil
import statistics
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from adapters.dram import traffic
from adapters.dram.mapping import Mapping, address_bits, translate
from adapters.installed.programs import INSTALLATION, run_installed

from adapters.ramulator.disturbance import disturbance
from pytest_archeval.guest.kit import Crash, Job, Metrics

Config = dict[str, Any]

# From the lowest address bit, as Ramulator's ChRaBaRoCo mapper reads them.
WIDTHS = {"column": 7, "row": 14, "bank": 2, "bank_group": 2, "rank": 1}
BANKS = 32
CACHE_KB_PER_CORE = 2
# An attacker that runs alone pauses after each burst of requests, for up to this many instructions.
BURST, LONGEST_PAUSE = 256, 50_000


def check(job: Job) -> Metrics:
    graphene = job.design.get("graphene")
    if graphene is None:
        return {}
    entry_bits = WIDTHS["row"] + graphene["threshold"].bit_length()
    return {"tracker_bytes": BANKS * graphene["entries"] * entry_bits / 8}


def simulate(job: Job, workload: Path) -> Metrics:
    setup = job.parameters | job.design
    description = json.loads(workload.read_bytes())
    cores, streams = description["clients"], traffic.clients(description)
    gaps = [[core["gap"]] * (setup["instructions"] // core["gap"] + 1) for core in cores]
    stats = run_cores(setup, list(zip(gaps, streams, strict=True)), setup["instructions"])
    metrics = performance(stats, [index for index, core in enumerate(cores) if not core.get("attacker")])
    if "graphene" not in setup:
        return metrics
    metrics |= recorded_disturbance()
    for core, stream in zip(cores, streams, strict=True):
        if core.get("attacker") and "attack_requests" in setup:
            paced = paused_gaps(core["gap"], setup["attack_requests"], random.Random(description["seed"]))
            run_cores(setup, [(paced, stream)], sum(paced))
            metrics["disturbance"] = max(metrics["disturbance"], recorded_disturbance()["disturbance"])
    return metrics


def paused_gaps(gap: int, requests: int, rng: random.Random) -> list[int]:
    """A steady attack would meet every reset of Graphene at the same count, which a design could be tuned to."""
    return [gap + (0 if index % BURST else rng.randrange(LONGEST_PAUSE)) for index in range(requests)]


def run_cores(setup: Config, cores: list[tuple[list[int], Iterator[traffic.Request]]], instructions: int) -> Config:
    """Each core is the number of instructions before each request, and the requests. Returns Ramulator's statistics."""
    mapping = address_bits(setup["mapping"], WIDTHS)
    for index, (gaps, requests) in enumerate(cores):
        Path(f"core{index}").write_text(trace(gaps, requests, mapping))
    system = {"frontend": frontend(len(cores), instructions), "memory_system": memory_system(setup)}
    Path("system.json").write_text(json.dumps(system))
    driver = Path(__file__).with_name("driver.py")
    run_installed(interpreter(INSTALLATION), driver, PYTHONPATH=str(INSTALLATION / "python"))
    stats: Config = json.loads(Path("stats.json").read_bytes())
    return stats


def recorded_disturbance() -> Metrics:
    with open("commands.ch0") as commands:
        return disturbance(commands)


def trace(gaps: list[int], requests: Iterator[traffic.Request], mapping: Mapping) -> str:
    """Ramulator has only three mappings, so it is given addresses to which the design's is already applied."""
    translated = cache(partial(translate, mapping))
    return "".join(
        f"{gap} {'-1 ' * write}{translated(address)}\n" for gap, (address, write) in zip(gaps, requests, strict=False)
    )


def frontend(cores: int, instructions: int) -> Config:
    """The cache has a single set, so that it behaves the same under every mapping."""
    return {
        "impl": "SimpleO3",
        "clock_ratio": 2,
        "traces": [f"core{index}" for index in range(cores)],
        "num_expected_insts": instructions,
        "llc_capacity_per_core": f"{CACHE_KB_PER_CORE}KB",
        "llc_associativity": cores * CACHE_KB_PER_CORE * 1024 // traffic.LINE,
        "translation": {"impl": "NoTranslation", "max_addr": traffic.CAPACITY},
    }


def memory_system(setup: Config) -> Config:
    hammered = "graphene" in setup
    controller = {
        "impl": "GenericDDR",
        "dram": {
            "impl": "DDR4_VRR" if hammered else "DDR4",
            "org_preset": "DDR4_2Gb_x8",
            "timing_preset": "DDR4_3200AA",
            "rank": 1 << WIDTHS["rank"],
        },
        # Ramulator has no periodic refresh that works on a device with victim-row refresh.
        "refresh_manager": {"impl": "NoRefresh" if hammered else "AllBank"},
        "addr_mapper": {"impl": "ChRaBaRoCo"},
        "scheduler": {"impl": setup["scheduler"]},
        "row_policy": {"impl": "ClosedCAP", "cap": setup["close_after"]} if setup["close_after"] else {"impl": "Open"},
        "wr_low_watermark": setup["write_drain"]["stop"],
        "wr_high_watermark": setup["write_drain"]["start"],
        "controller_plugins": list(mitigations(setup)) if hammered else [],
    }
    channels = {"impl": "CacheLineInterleave"}
    return {"impl": "GenericDRAM", "clock_ratio": 1, "channel_mapper": channels, "controllers": [controller]}


def mitigations(setup: Config) -> Iterator[Config]:
    yield {"impl": "CmdTraceRecorder", "path": "commands"}
    if probability := setup["para"]["probability"]:
        yield {"impl": "PARA", "threshold": probability, "seed": 1}
    if setup["graphene"]["entries"]:
        yield {
            "impl": "Graphene",
            "num_table_entries": setup["graphene"]["entries"],
            "activation_threshold": setup["graphene"]["threshold"],
            "reset_period_ns": setup["graphene"]["reset_us"] * 1000,
        }


def interpreter(installation: Path) -> str:
    """A Python that can load the installation's extension, whose name tells the version."""
    extensions = sorted(installation.glob("python/ramulator/_ramulator.cpython-3*.so"))
    names = [f"python3.{extension.name.split('-')[1][1:]}" for extension in extensions]
    for name in names:
        if found := shutil.which(name, path=f"/usr/bin:/usr/local/bin:{os.environ['PATH']}"):
            return found
    raise Crash(f"Ramulator was built for {names}. Build it for Python 3.12, or for a Python in /usr.")


def performance(stats: Config, scored: list[int]) -> Metrics:
    cores, controller = stats["frontend"], stats["memory_system"]["controller"]
    cycles = [cores[f"cycles_recorded_core_{index}"] for index in scored]
    if not all(cycles):
        raise Crash("Ramulator stopped before every core had retired its instructions")
    accesses = controller["row_hits"] + controller["row_misses"] + controller["row_conflicts"]
    return {
        "ipc": cores["num_expected_insts"] / statistics.fmean(cycles),
        "read_latency_dram_cycles": controller["avg_read_latency"],
        "row_hit_rate": controller["row_hits"] / accesses,
        "row_conflict_rate": controller["row_conflicts"] / accesses,
    }
