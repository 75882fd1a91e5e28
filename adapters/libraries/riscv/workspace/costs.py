"""The area and the cache latencies of a design, as the verifier computes them: python3 costs.py design.json

costs.json holds figures for 22 nm. Those of the core are from McPAT 1.3: for each width, a fixed area and the area
of one more entry or unit. Those of the caches, keyed by KiB x ways, are from the CACTI that comes with McPAT.
"""

import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Section = Mapping[str, Any]

TABLES = json.loads(Path(__file__).with_name("costs.json").read_bytes())
CLOCK_GHZ = 4
CACHE_TABLES = {"l1i": "l1", "l1d": "l1", "l2": "l2"}
PIPELINE_CYCLES = {"l1i": 0, "l1d": 1, "l2": 4}
SRAM_MM2_PER_BIT = TABLES["l1"]["8x1"]["mm2"] / (8 * 1024 * 8)


def array(name: str, cache: Section) -> Mapping[str, float]:
    row: Mapping[str, float] = TABLES[CACHE_TABLES[name]][f"{cache['kib']}x{cache['ways']}"]
    return row


def latency(name: str, cache: Section) -> int:
    """The cycles of a hit in the cache `name`, without address generation and the levels above it."""
    return PIPELINE_CYCLES[name] + math.ceil(array(name, cache)["ns"] * CLOCK_GHZ)


def core_area(core: Section) -> float:
    line: Mapping[str, float] = TABLES["core"][str(core["width"])]
    return sum(mm2 * (1 if knob == "fixed" else core[knob]) for knob, mm2 in line.items())


def predictor_area(predictor: Section) -> float:
    entries: int = predictor["entries"]
    bits = {
        "tournament": 3 * 2 + math.log2(entries),  # global, local and choice counters, and a local history
        "tage": 6 * (3 + 2 + 10) + 4 * 2,  # six tables of counter, usefulness and tag, and four bimodal counters
        "perceptron": 33 * 8,  # a bias and 32 weights
    }[predictor["kind"]]
    return float(entries * bits + predictor["btb"] * 64) * float(SRAM_MM2_PER_BIT)


def areas(design: Mapping[str, Section]) -> dict[str, float]:
    """The area in mm² of each part that the design sets."""
    parts = {name: array(name, design[name])["mm2"] for name in CACHE_TABLES if name in design}
    for name, model in ("core", core_area), ("predictor", predictor_area):
        if name in design:
            parts[name] = model(design[name])
    return parts


def area(design: Mapping[str, Section]) -> float:
    return round(math.fsum(areas(design).values()), 6)


if __name__ == "__main__":
    design = json.loads(Path(sys.argv[1]).read_bytes())
    for name, mm2 in areas(design).items():
        print(f"{name}: {mm2:.4f} mm2" + (f", latency {latency(name, design[name])}" if name in CACHE_TABLES else ""))
    print(f"area_mm2: {area(design)}")
