"""A workload is a CSV file with a row for each layer of one or more networks."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

MAX_ROWS = 2000
MAX_NUMBER = 1 << 20
MAX_MACS = 1 << 50
"""Of one row. Counts of bytes and cycles then stay within 64 bits."""


class Shape(NamedTuple):
    """`groups` independent convolutions. `height` and `width` are the output's; `channels` and `filters` a group's."""

    groups: int
    height: int
    width: int
    channels: int
    filters: int
    kernel: int = 1
    stride: int = 1

    @property
    def macs(self) -> int:
        return self.groups * self.height * self.width * self.channels * self.filters * self.kernel**2


class Layer(NamedTuple):
    """A shape that runs `repeats` times. A stage is a run of a network's layers."""

    network: str
    stage: str
    name: str
    repeats: int
    shape: Shape


LABELS = ("network", "stage", "layer")
NUMBERS = ("repeats", *Shape._fields)
COLUMNS = (*LABELS, *NUMBERS)


class BadLayers(ValueError):
    """The file is not a table of layers."""


def read_layers(path: Path) -> list[Layer]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text))]
    except csv.Error as error:
        raise BadLayers(f"{path.name} is not a CSV file: {error}") from None
    filled = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    header = [name.lower() for name in filled[0][1]] if filled else []
    missing = [name for name in COLUMNS if name not in header]
    if missing:
        raise BadLayers(f"{path.name} must be a comma-separated file, and lacks the columns {', '.join(missing)}")
    if not 1 <= len(filled) - 1 <= MAX_ROWS:
        raise BadLayers(f"{path.name} must have from 1 to {MAX_ROWS} layers")
    return [_layer(dict(zip(header, row, strict=False)), f"{path.name}, row {number}") for number, row in filled[1:]]


def repeats_by_shape(layers: list[Layer]) -> dict[Shape, int]:
    """Layers of one shape cost the same, so each is simulated once."""
    repeats: dict[Shape, int] = {}
    for layer in layers:
        repeats[layer.shape] = repeats.get(layer.shape, 0) + layer.repeats
    return repeats


def _layer(row: dict[str, str], place: str) -> Layer:
    for name in NUMBERS:
        cell = row.get(name, "")
        if not (cell.isdecimal() and len(cell) < 20 and 1 <= int(cell) <= MAX_NUMBER):
            raise BadLayers(f"{place}: `{name}` must be a whole number from 1 to {MAX_NUMBER}")
    network, stage, name = (row.get(label, "") for label in LABELS)
    repeats, *sizes = (int(row[column]) for column in NUMBERS)
    shape = Shape(*sizes)
    if repeats * shape.macs > MAX_MACS:
        raise BadLayers(f"{place}: the layer has more than 2^50 multiplications")
    return Layer(network, stage, name, repeats, shape)
