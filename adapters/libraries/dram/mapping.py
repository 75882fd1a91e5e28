"""Turns a design's `mapping` knobs into the address bits that select a column, bank, rank and row."""

from itertools import count, islice
from typing import Any

LINE_BITS = 6

Mapping = dict[str, list[list[int]]]
"""For each bit of each field, from the lowest, the address bits whose XOR it is."""


def address_bits(knobs: dict[str, Any], widths: dict[str, int]) -> Mapping:
    """Always one-to-one: each address bit goes to one field, and only the row's bits, never hashed, join an XOR."""
    low = knobs["low_column_bits"]
    sizes = widths | {"low_column": low, "high_column": widths["column"] - low}
    positions = count(LINE_BITS)
    bits = {field: list(islice(positions, sizes[field])) for field in knobs["order"]}
    bits["column"] = bits["low_column"] + bits["high_column"]

    def hashed(field: str) -> list[list[int]]:
        first = knobs["xor"].get(field, -1)
        partners = bits["row"][first:] if first >= 0 else []
        return [[bit, *partners[index : index + 1]] for index, bit in enumerate(bits[field])]

    return {field: hashed(field) for field in widths}


def translate(mapping: Mapping, address: int) -> int:
    """The address that holds the same line's fields side by side, the mapping's first field lowest."""
    sources = (source for field in mapping.values() for source in field)
    return sum((sum(address >> bit for bit in source) & 1) << place for place, source in enumerate(sources, LINE_BITS))
