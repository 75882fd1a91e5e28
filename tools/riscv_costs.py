"""Regenerate adapters/libraries/riscv/workspace/costs.json from McPAT 1.3 and the CACTI that comes with it.

Usage: python tools/riscv_costs.py MCPAT_DIR, where `mcpat` and `cacti/cacti` have been built.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Options = dict[str, Any]
"""Values for CACTI's options, which are named by regular expressions."""

COSTS = Path(__file__).parents[1] / "adapters/libraries/riscv/workspace/costs.json"
WIDTHS = 1, 2, 3, 4, 6, 8
# For each knob: its McPAT parameter, the two sizes that are measured, and the components that it sizes.
STRUCTURES = {
    "rob": ("ROB_size", 32, 256, ["ROB"]),
    "issue_queue": ("instruction_window_size", 16, 96, ["Instruction Window"]),
    "load_queue": ("load_buffer_size", 16, 64, ["LoadQ"]),
    "store_queue": ("store_buffer_size", 16, 64, ["StoreQ"]),
    "int_registers": ("phy_Regs_IRF_size", 64, 256, ["Integer RF", "Int Front End RAT", "Free List"]),
    "fp_registers": ("phy_Regs_FRF_size", 64, 256, ["Floating Point RF", "FP Front End RAT", "FP Free List"]),
    "int_alus": ("ALU_per_core", 1, 4, ["Integer ALUs"]),
}
UNSIZED = "Instruction Buffer", "Instruction Decoder", "Results Broadcast Bus"
LEVELS = {
    "l1": ((8, 16, 32, 64, 128), (1, 2, 4, 8), ("itrs-hp", "normal", 64)),
    "l2": ((32, 64, 128, 256, 512), (2, 4, 8, 16), ("itrs-lstp", "sequential", 512)),
}


def output(program: Path, text: str, *options: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "input").write_text(text)
        argv = [str(program), "-infile", "input", *options]
        return subprocess.run(argv, cwd=scratch, check=True, capture_output=True, text=True).stdout


def components(mcpat: Path, width: int, sizes: dict[str, int]) -> dict[str, float]:
    """The area in mm² of each component of McPAT's Alpha 21364 core, resized and at 22 nm."""
    stages = "fetch", "decode", "issue", "peak_issue", "fp_issue", "commit"
    changes = {
        **{f"{stage}_width": width for stage in stages},
        **{f"number_of_{part}": 0 for part in ("L2s", "L2Directories", "NoCs")},
        **sizes,
        "core_tech_node": 22,
        "opt_local": 0,
        "virtual_address_width": 48,
        "physical_address_width": 40,
        "memory_ports": 1 if width <= 2 else 2,
    }
    root = ElementTree.parse(mcpat / "ProcessorDescriptionFiles/Alpha21364.xml").getroot()
    for parameter in root.iter("param"):
        if parameter.attrib["name"] in changes:
            parameter.set("value", str(changes[parameter.attrib["name"]]))
    report = output(mcpat / "mcpat", ElementTree.tostring(root, "unicode"), "-print_level", "5", "-opt_for_clk", "0")
    found = re.findall(r"^ +(\w[\w ]*?)(?: \(.*| with .*)?:\s+Area(?: Overhead)? = (\S+)", report, re.MULTILINE)
    return {name: float(area) for name, area in found}


def core(mcpat: Path, width: int) -> dict[str, float]:
    """The straight line through a small and a large core of one width."""
    small = components(mcpat, width, {parameter: low for parameter, low, _, _ in STRUCTURES.values()})
    large = components(mcpat, width, {parameter: high for parameter, _, high, _ in STRUCTURES.values()})
    line = {"fixed": sum(small[part] for part in UNSIZED)}
    for knob, (_, low, high, parts) in STRUCTURES.items():
        line[knob] = sum(large[part] - small[part] for part in parts) / (high - low)
        line["fixed"] += sum(small[part] for part in parts) - low * line[knob]
    return {name: round(area, 6) for name, area in line.items()}


def cache_options(size: int, ways: int, device: str, access: str, bus_bits: int) -> Options:
    """For a cache that is optimised for delay and area alike."""
    return {
        r"size \(bytes\)": size,
        "associativity": ways,
        "output/input bus width": bus_bits,
        r"\w+ array \w+ type -": f'"{device}"',
        r"access mode \(.*\) -": f'"{access}"',
        r"design objective \(.*\)": "100:0:0:0:100",
        r"deviate \(.*\)": "100000:100000:100000:100000:100000",
        r"Optimize ED or ED\^2 \(.*\):": '"NONE"',
        "Power Gating -": '"false"',
    }


def cacti(mcpat: Path, changes: Options) -> dict[str, float]:
    """The area and the access time of CACTI's sample cache, with these changes."""
    text = re.sub(r"(?m)^-DVS.*", "", (mcpat / "cacti/cache.cfg").read_text())
    for option, value in changes.items():
        text = re.sub(rf"(?m)^(-{option}) .*", rf"\1 {value}", text)
    report = output(mcpat / "cacti/cacti", text)
    ((ns, height, width),) = re.findall(r"(?s)Access time \(ns\): (\S+).*?width \(mm\): (\S+) x (\S+)", report)
    return {"mm2": round(float(height) * float(width), 4), "ns": round(float(ns), 3)}


def table_text(tables: object) -> str:
    """JSON with one row on a line."""
    return re.sub(r"\{[^{}]*\}", lambda row: json.dumps(json.loads(row[0])), json.dumps(tables, indent=2)) + "\n"


def main(mcpat: Path) -> None:
    tables = {"core": {str(width): core(mcpat, width) for width in WIDTHS}}
    for level, (sizes, all_ways, style) in LEVELS.items():
        tables[level] = {
            f"{kib}x{ways}": cacti(mcpat, cache_options(kib * 1024, ways, *style)) for kib in sizes for ways in all_ways
        }
    COSTS.write_text(table_text(tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
