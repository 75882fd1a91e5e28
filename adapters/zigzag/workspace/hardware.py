"""The hardware that a design stands for, in ZigZag's input format. The verifier uses its own copy of this file.

Sizes and widths are in bits, energies in pJ for each access and areas in mm². The operands are I1 (inputs), I2
(weights) and O (outputs). D1 counts an array's columns, and D2 its rows.
"""

import csv
from pathlib import Path
from typing import Any

Description = dict[str, Any]

SUM_BITS = 24
OPERAND_REGISTERS = 4
BANK_BITS = 128
MAC_PJ = 0.04
REGISTER_PJ_PER_BIT = 0.095 / 8
FLIP_FLOP_MM2 = 3.684e-6
ARRAY = ["D1", "D2"]
HOLDS = {
    "inputs": ["I1"],
    "weights": ["I2"],
    "outputs": ["O"],
    "activations": ["I1", "O"],
    "operands": ["I1", "I2"],
    "all": ["I1", "I2", "O"],
}

with Path(__file__).with_name("sram.csv").open() as table:
    BANKS = {int(row["size_kb"]): row for row in csv.DictReader(table)}


def accelerator(settings: dict[str, Any]) -> Description:
    """`settings` has the card's parameters and the design's knobs. Each multiplier has registers of its own."""
    memories = {
        "input_registers": registers("I1", 8, OPERAND_REGISTERS),
        "weight_registers": registers("I2", 8, OPERAND_REGISTERS),
        "output_registers": registers("O", SUM_BITS, settings["accumulators"]),
    }
    for name, buffer in buffers(settings).items():
        memories[name] = sram(buffer["banks"], buffer["bank_kb"], HOLDS[buffer.get("holds", name)])
    dram_bits = settings["dram"]["bits"]
    dram_pj = dram_bits * settings["dram"]["pj_per_bit"]
    memories["dram"] = memory(2**36, dram_bits, dram_pj, dram_pj, HOLDS["all"], ARRAY)
    sizes = [settings["array"]["columns"], settings["array"]["rows"]]
    return {
        "name": "accelerator",
        "memories": memories,
        "operational_array": {"unit_energy": MAC_PJ, "unit_area": 0, "dimensions": ARRAY, "sizes": sizes},
    }


def area_mm2(settings: dict[str, Any]) -> float:
    """Of the accumulators and the buffers. Each bank also needs a port on the interconnect."""
    multipliers = settings["array"]["columns"] * settings["array"]["rows"]
    area = multipliers * settings["accumulators"] * SUM_BITS * FLIP_FLOP_MM2
    for buffer in buffers(settings).values():
        area += buffer["banks"] * (float(BANKS[buffer["bank_kb"]]["area_mm2"]) + settings.get("bank_port_mm2", 0))
    return float(area)


def buffers(settings: dict[str, Any]) -> dict[str, Description]:
    """From the array upwards. One without banks is absent."""
    names = [name for name in ("inputs", "weights", "outputs", "shared") if name in settings]
    return {name: settings[name] for name in names if settings[name]["banks"]}


def sram(banks: int, bank_kb: int, operands: list[str]) -> Description:
    """The banks stand side by side, so their widths add up. An access wakes only as many as it needs."""
    read, write = (banks * float(BANKS[bank_kb][access]) for access in ("read_pj", "write_pj"))
    level = memory(banks * bank_kb * 8192, banks * BANK_BITS, read, write, operands, ARRAY)
    level["ports"][0]["bandwidth_min"] = BANK_BITS
    return level | {"force_double_buffering": True}


def registers(operand: str, bits: int, count: int) -> Description:
    """Unlike the other memories, registers have a port for each direction."""
    energy = REGISTER_PJ_PER_BIT * bits
    ports = [port(f"rw_port_{number}", bits, [move]) for number, move in enumerate(moves(operand), 1)]
    return memory(bits * count, bits, energy, energy, [operand], []) | {"ports": ports}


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
