"""The hardware that a design stands for, in ZigZag's input format. The verifier uses its own copy of this file.

Sizes and widths are in bits, energies in pJ for each access and areas in mm². The operands are I1 (inputs), I2
(weights) and O (outputs). D1 counts an array's columns, and D2 its rows.
"""

import csv
from pathlib import Path
from typing import Any

Description = dict[str, Any]

ARRAY_SIDE = 16
ACCUMULATORS = 16
SUM_BITS = 24
MAC_PJ = 0.04
REGISTER_PJ_PER_BIT = 0.095 / 8
HOLDS = {"activations": ["I1", "O"], "weights": ["I2"], "all": ["I1", "I2", "O"]}

with Path(__file__).with_name("sram.csv").open() as table:
    SRAM = {(int(row["size_kb"]), int(row["port_bits"])): row for row in csv.DictReader(table)}


def accelerator(knobs: dict[str, Any]) -> Description:
    """A 16×16 array of 8-bit multipliers. Each has registers of its own. A buffer of 0 kB is absent."""
    array = ["D1", "D2"]
    memories = {
        "input_registers": registers("I1", 8, 4, []),
        "weight_registers": registers("I2", 8, 4, []),
        "output_registers": registers("O", SUM_BITS, ACCUMULATORS, []),
    }
    for name, operand in ("input", "I1"), ("weight", "I2"), ("output", "O"):
        if knobs[f"{name}_kb"]:
            memories[f"{name}_buffer"] = sram(knobs[f"{name}_kb"], knobs["port_bits"], [operand], array)
    if knobs["shared_kb"]:
        holds = HOLDS[knobs["shared_holds"]]
        memories["shared_buffer"] = sram(knobs["shared_kb"], knobs["shared_port_bits"], holds, array)
    memories["dram"] = memory(2**33, 64, 700, 750, HOLDS["all"], array)
    return {
        "name": "accelerator",
        "memories": memories,
        "operational_array": {"unit_energy": MAC_PJ, "unit_area": 0, "dimensions": array, "sizes": [ARRAY_SIDE] * 2},
    }


def buffer_area(hardware: Description) -> float:
    return float(sum(level["area"] for name, level in hardware["memories"].items() if name.endswith("_buffer")))


def sram(size_kb: int, port_bits: int, operands: list[str], serves: list[str]) -> Description:
    row = SRAM[size_kb, port_bits]
    level = memory(size_kb * 8192, port_bits, float(row["read_pj"]), float(row["write_pj"]), operands, serves)
    return level | {"area": float(row["area_mm2"])}


def registers(operand: str, bits: int, count: int, serves: list[str]) -> Description:
    """Unlike the other memories, registers have a port for each direction."""
    energy = REGISTER_PJ_PER_BIT * bits
    ports = [port(f"rw_port_{number}", bits, [move]) for number, move in enumerate(moves(operand), 1)]
    return memory(bits * count, bits, energy, energy, [operand], serves) | {"ports": ports}


def memory(size: int, bits: int, read: float, write: float, operands: list[str], serves: list[str]) -> Description:
    return {
        "size": size,
        "r_cost": read,
        "w_cost": write,
        "area": 0,
        "latency": 1,
        "operands": operands,
        "ports": [port("rw_port_1", bits, [move for operand in operands for move in moves(operand)])],
        "served_dimensions": serves,
    }


def port(name: str, bits: int, allocation: list[str]) -> Description:
    return {"name": name, "type": "read_write", "bandwidth_min": bits, "bandwidth_max": bits, "allocation": allocation}


def moves(operand: str) -> list[str]:
    """From and to the higher and the lower level. Only outputs travel upwards."""
    return [f"{operand}, {way}" for way in (["fh", "tl", "fl", "th"] if operand == "O" else ["fh", "tl"])]
