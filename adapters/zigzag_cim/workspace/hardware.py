"""The hardware that a design stands for, in ZigZag's input format. The verifier uses its own copy of this file.

Sizes and widths are in bits, energies in pJ for each access and areas in mm². The operands are I1 (inputs), I2
(weights) and O (outputs). D1 counts a macro's columns and D2 its rows. D3 and D4 count the macros that divide the
loops C and OX.
"""

from typing import Any, NamedTuple

Description = dict[str, Any]

SUM_BITS = 24
REGISTER_PJ_PER_BIT = 0.095 / 8
CELL_MM2 = 146 * 0.032**2 / 1e6
BANK_BITS = 32 * 8192
BANKS_IN_A_BUFFER = 2
SIDES = {"D1": ("K", "columns"), "D2": ("C", "rows"), "D3": ("C", "macros_c"), "D4": ("OX", "macros_ox")}
"""The loop that each side of the array unrolls, and the knob that is its length."""


class Bank(NamedTuple):
    area: float
    read: float
    write: float


BANKS = {
    128: Bank(0.0555, 11.25, 13.74),
    256: Bank(0.0592, 14.36, 25.86),
    512: Bank(0.0669, 20.58, 50.11),
    1024: Bank(0.1111, 56.86, 86.02),
}
"""A 32 kB SRAM by the width of its port, from CACTI 7 at 32 nm."""


def in_memory(knobs: dict[str, Any]) -> Description:
    """SRAM macros that each multiply by `rows` × `columns` weights, fed by an activation buffer and a weight buffer."""
    weight_bits = knobs["weight_bits"]
    stored_bits = weight_bits * knobs["weight_sets"]
    cells = memory(stored_bits, weight_bits, 0, REGISTER_PJ_PER_BIT * weight_bits, ["I2"], [])
    return {
        "name": "in_memory",
        "memories": {
            "cells": cells | {"area": CELL_MM2 * knobs["cell_size"] * stored_bits, "latency": 0},
            "input_registers": register("I1", knobs["activation_bits"], ["D1"]),
            "output_registers": register("O", SUM_BITS, ["D2"]),
            "activation_buffer": buffer(knobs["activation_port_bits"], ["I1", "O"]),
            "weight_buffer": buffer(knobs["weight_port_bits"], ["I2"]),
        },
        "operational_array": {
            "is_imc": True,
            "imc_type": "analog",
            "input_precision": [knobs["activation_bits"], weight_bits],
            "bit_serial_precision": knobs["dac_bits"],
            "adc_resolution": knobs["adc_bits"],
            "dimensions": list(SIDES),
            "sizes": [knobs[knob] for _, knob in SIDES.values()],
        },
    }


def port_area(knobs: dict[str, Any]) -> float:
    """What the two buffers take beyond their area with the narrowest port."""
    ports = [knobs["activation_port_bits"], knobs["weight_port_bits"]]
    return sum(BANKS_IN_A_BUFFER * (BANKS[bits].area - BANKS[min(BANKS)].area) for bits in ports)


def buffer(port_bits: int, operands: list[str]) -> Description:
    """One bank is accessed at a time."""
    bank = BANKS[port_bits]
    return memory(BANKS_IN_A_BUFFER * BANK_BITS, port_bits, bank.read, bank.write, operands, list(SIDES))


def register(operand: str, bits: int, serves: list[str]) -> Description:
    """Unlike the other memories, a register has a port for each direction."""
    energy = REGISTER_PJ_PER_BIT * bits
    ports = [port(f"rw_port_{number}", bits, [move]) for number, move in enumerate(moves(operand), 1)]
    return memory(bits, bits, energy, energy, [operand], serves) | {"ports": ports}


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
