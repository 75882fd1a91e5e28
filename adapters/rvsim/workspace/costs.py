"""The area, the clock and the cache latencies of a design, as the verifier computes them: python3 costs.py design.json

costs.json holds figures for 22 nm. `core` is from McPAT 1.3: for each width, a fixed area and the area of one more
entry or unit. `ns` and `mm2` are power laws that are fitted to CACTI: a scale, and an exponent for each variable.
"""

import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Section = Mapping[str, Any]
Design = Mapping[str, Section]

TABLES = json.loads(Path(__file__).with_name("costs.json").read_bytes())
FIXED_CLOCK_MHZ = 4000
LOGIC_NS = 0.1
"""What a pipeline stage needs besides its array: latches, skew and multiplexers."""
PIPELINE_CYCLES = {"l1i": 0, "l1d": 1, "l2": 4}
LINE_BYTES = 64
BITS_PER_KIB = 8 * 1024


def fitted(unit: str, array: str, **variables: float) -> float:
    law = TABLES[unit][array]
    return float(law["scale"] * math.prod(value ** law[name] for name, value in variables.items()))


def memory_ports(core: Section) -> int:
    return 1 if core["width"] <= 2 else 2


def predictor_kib(predictor: Section) -> dict[str, float]:
    entries = predictor["entries"]
    bits = {
        "tournament": 3 * 2 + math.log2(entries),  # global, local and choice counters, and a local history
        "tage": 6 * (3 + 2 + 10) + 4 * 2,  # six tables of counter, usefulness and tag, and four bimodal counters
        "perceptron": 33 * 8,  # a bias and 32 weights
    }[predictor["kind"]]
    return {"predictor": entries * bits / BITS_PER_KIB, "btb": predictor["btb"] * 64 / BITS_PER_KIB}


def access_times(design: Design) -> dict[str, float]:
    """In ns, of each array that must answer within one cycle."""
    core = design["core"]
    times = {}
    for name in "rob", "issue_queue", "registers":
        times[name] = fitted("ns", name, entries=core[name], width=core["width"])
    for name in "load_queue", "store_queue":
        times[name] = fitted("ns", "address_queue", entries=core[name], ports=memory_ports(core))
    if "predictor" in design:
        times |= {name: fitted("ns", "table", kib=kib) for name, kib in predictor_kib(design["predictor"]).items()}
    return times


def clock_mhz(design: Design) -> int:
    """If the design sizes the core, its slowest array sets the clock."""
    if "core" not in design:
        return FIXED_CLOCK_MHZ
    return math.floor(1000 / (LOGIC_NS + max(access_times(design).values())))


def cache_kib(cache: Section) -> float:
    return float(cache["sets"] * cache["ways"] * LINE_BYTES / 1024)


def cycles(ns: float, mhz: int) -> int:
    return math.ceil(ns * mhz / 1000)


def latency(name: str, cache: Section, mhz: int) -> int:
    """The cycles of a hit in the cache `name`, without address generation and the levels above it."""
    return PIPELINE_CYCLES[name] + cycles(fitted("ns", name, kib=cache_kib(cache), ways=cache["ways"]), mhz)


def core_area(core: Section) -> float:
    line: Mapping[str, float] = TABLES["core"][str(core["width"])]
    return sum(mm2 * (1 if knob == "fixed" else core[knob]) for knob, mm2 in line.items())


def areas(design: Design) -> dict[str, float]:
    """The area in mm² of each part that the design sets."""
    caches = {name: design[name] for name in PIPELINE_CYCLES if name in design}
    parts = {name: fitted("mm2", name, kib=cache_kib(cache), ways=cache["ways"]) for name, cache in caches.items()}
    if "core" in design:
        parts["core"] = core_area(design["core"])
    if "predictor" in design:
        parts |= {name: fitted("mm2", "table", kib=kib) for name, kib in predictor_kib(design["predictor"]).items()}
    return parts


def area(design: Design) -> float:
    return round(math.fsum(areas(design).values()), 6)


def main(design: Design) -> None:
    mhz = clock_mhz(design)
    if "core" in design:
        print("access times in ns:", {name: round(ns, 3) for name, ns in access_times(design).items()})
    print(f"clock_mhz: {mhz}")
    for name, mm2 in areas(design).items():
        hit = f", latency {latency(name, design[name], mhz)}" if name in PIPELINE_CYCLES else ""
        print(f"{name}: {mm2:.4f} mm2{hit}")
    print(f"area_mm2: {area(design)}")


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()))
