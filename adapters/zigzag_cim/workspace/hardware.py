"""The hardware that a design stands for, in ZigZag's input format. The verifier uses its own copy of this file.

Sizes and widths are in bits, energies in pJ for each access and areas in mm². The operands are I1 (inputs), I2
(weights) and O (outputs). D1 counts an array's columns, D2 its rows, and D3 the in-memory macros.
"""

from typing import Any

Description = dict[str, Any]

SUM_BITS = 24
REGISTER_PJ_PER_BIT = 0.095 / 8
CELL_MM2_PER_BIT = 146 * 0.032**2 / 1e6


def in_memory(knobs: dict[str, Any]) -> Description:
    """SRAM macros that each hold `rows` × `columns` weights, fed by an activation buffer and a weight buffer."""
    array = ["D1", "D2", "D3"]
    weight_bits = knobs["weight_bits"]
    cells = memory(weight_bits, weight_bits, 0, REGISTER_PJ_PER_BIT * weight_bits, ["I2"], [])
    return {
        "name": "in_memory",
        "memories": {
            "cells": cells | {"area": CELL_MM2_PER_BIT * weight_bits, "latency": 0},
            "input_registers": registers("I1", knobs["activation_bits"], 1, ["D1"]),
            "output_registers": registers("O", SUM_BITS, 1, ["D2"]),
            "activation_buffer": memory(64 * 8192, 256, 27.84, 32.82, ["I1", "O"], array),
            "weight_buffer": memory(128 * 8192, 256, 37.15, 42.12, ["I2"], array),
        },
        "operational_array": {
            "is_imc": True,
            "imc_type": "analog",
            "input_precision": [knobs["activation_bits"], weight_bits],
            "bit_serial_precision": knobs["dac_bits"],
            "adc_resolution": knobs["adc_bits"],
            "dimensions": array,
            "sizes": [knobs["columns"], knobs["rows"], knobs["macros"]],
        },
    }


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
