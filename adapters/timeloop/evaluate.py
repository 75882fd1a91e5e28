"""Evaluates one mapping of a convolution onto a grid of 16-bit PEs with `timeloop-model`."""

import json
import math
import re
from pathlib import Path
from typing import Any

from adapters.installed.programs import run_installed

from adapters.timeloop.mapping import DIMENSIONS, directives
from pytest_archeval.guest.kit import Crash, Job, Metrics, Reject

WORD_BITS = 16
MAC_PJ, DRAM_PJ = 1, 200
MAC_UM2, REGISTER_UM2_PER_BIT, BUFFER_UM2_PER_KB = 1866, 5.98, 3000


def check(job: Job) -> Metrics:
    hardware = (job.parameters | job.design)["hardware"]
    pe = MAC_UM2 + REGISTER_UM2_PER_BIT * WORD_BITS * hardware["register_words"]
    return {"area_mm2": (hardware["rows"] * hardware["columns"] * pe + BUFFER_UM2_PER_KB * hardware["buffer_kb"]) / 1e6}


def simulate(job: Job, workload: Path) -> Metrics:
    setup, layer = job.parameters | job.design, json.loads(workload.read_bytes())
    model = {"architecture": architecture(setup), "problem": problem(layer), "mapping": directives(setup, layer)}
    Path("model.yaml").write_text(json.dumps(model))
    try:
        run_installed("bin/timeloop-model", "model.yaml")
    except Crash as crash:
        if overflow := re.search(r"couldn't map level (\w+): .*exceeds buffer capacity", str(crash)):
            raise Reject(f"a layer's tiles do not fit in the {overflow[1]}") from crash
        raise
    return totals(Path("timeloop-model.stats.txt").read_text())


def architecture(setup: dict[str, Any]) -> dict[str, Any]:
    """Every energy is given, so that neither Accelergy nor the installation's own energy model has a say.

    `column` holds nothing. It lets the rows and the columns unroll the same dimension.
    """
    hardware = setup["hardware"]
    columns, pes = hardware["columns"], hardware["rows"] * hardware["columns"]
    buffer_words = hardware["buffer_kb"] * 8192 // WORD_BITS
    levels = [
        sram("registers", hardware["register_words"]) | {"instances": pes, "meshX": columns},
        {"name": "column", "entries": 0, "instances": columns, "meshX": columns},
        sram("buffer", buffer_words) | {"shared_bandwidth": setup["buffer_words_per_cycle"]},
        {
            "name": "dram",
            "technology": "DRAM",
            "vector_access_energy": DRAM_PJ,
            "shared_bandwidth": setup["dram_words_per_cycle"],
        },
    ]
    return {
        "arithmetic": {"name": "macs", "instances": pes, "meshX": columns, "word_bits": WORD_BITS, "energy": MAC_PJ},
        "storage": [{"instances": 1, "word_bits": WORD_BITS, "addr_gen_energy": 0.0} | level for level in levels],
    }


def sram(name: str, words: int) -> dict[str, Any]:
    """The energy of an access is a power of the size: 1 pJ at 512 bytes, and 6 pJ at 100 KB."""
    return {"name": name, "entries": words, "vector_access_energy": (words * WORD_BITS / 4096) ** math.log(6, 200)}


def problem(layer: dict[str, int]) -> dict[str, Any]:
    projections = {
        "weights": [[["C"]], [["K"]], [["R"]], [["S"]]],
        "inputs": [[["C"]], [["R"], ["P", "stride"]], [["S"], ["Q", "stride"]]],
        "outputs": [[["K"]], [["P"]], [["Q"]]],
    }
    shape = {
        "name": "convolution",
        "dimensions": list(DIMENSIONS),
        "coefficients": [{"name": "stride", "default": 1}],
        "data_spaces": [
            {"name": name, "projection": projection, "read_write": name == "outputs"}
            for name, projection in projections.items()
        ],
    }
    return {"shape": shape, "instance": layer}


def totals(stats: str) -> Metrics:
    """Adds up the levels' energies, since the summary rounds theirs to 0.01 µJ."""
    cycles = re.search(r"^Cycles: (\d+)\n", stats, re.MULTILINE)
    energies = re.findall(r"^ +Energy \(total\) +: ([\d.]+) pJ$", stats, re.MULTILINE)
    if not (cycles and energies):
        raise Crash(f"Timeloop's statistics are incomplete\n{stats[-2000:]}")
    energy_uj = sum(map(float, energies)) / 1e6
    return {"edp": energy_uj * int(cycles[1]), "energy_uj": energy_uj, "cycles": int(cycles[1])}
