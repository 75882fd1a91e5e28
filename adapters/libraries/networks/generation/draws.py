"""Draws networks from the families, and writes them as an instance's workloads, hold-out and evidence."""

import csv
import random
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from adapters.networks.generation import families
from adapters.networks.layers import COLUMNS, Layer

Tables = dict[str, list[Layer]]
"""By the file's name, without its suffix."""


class Family(NamedTuple):
    rows: Callable[[int, int], families.Rows]
    models: Sequence[int]
    """Depths or widths."""
    inputs: Sequence[int]
    """Sides of the image, or numbers of tokens."""


class Draw(NamedTuple):
    """Each field is a directory of the challenge."""

    workloads: Tables
    holdout: Tables
    evidence: Tables


IMAGES = (160, 192, 224, 256, 288, 320)
FAMILIES = {
    "resnet": Family(families.resnet, (18, 34), IMAGES),
    "resnet18": Family(families.resnet18, (64,), IMAGES),
    "bottleneck": Family(families.bottleneck, (50, 101), IMAGES),
    "mobilenet": Family(families.mobilenet, (75, 100, 140), IMAGES),
    "vit": Family(families.vit, (384, 768), IMAGES),
    "bert": Family(families.bert, (512, 768), (64, 96, 128, 160, 192, 256)),
}
WIDTHS = {"resnet18": (48, 64, 96), "mobilenet": (75, 100, 140), "vit": (384, 512, 768), "bert": (384, 512, 768)}


def network(family: str, model: int, size: int) -> list[Layer]:
    rows = FAMILIES[family].rows(model, size)
    return [Layer(family, f"{family}{stage}", name, repeats, shape) for stage, name, repeats, shape in rows]


def draw_networks(chance: random.Random, bands: int, names: Iterable[str]) -> Draw:
    """Each family's inputs are cut into bands by size. A band gives each directory a network, and no two the same."""
    draw = Draw({}, {}, {})
    for name in names:
        family = FAMILIES[name]
        length = len(family.inputs) // bands
        for start in range(0, len(family.inputs), length):
            variants = list(product(family.models, family.inputs[start : start + length]))
            for tables, (model, size) in zip(draw, chance.sample(variants, len(draw)), strict=True):
                tables[f"{name}{model}_{size}"] = network(name, model, size)
    return draw


def draw_matched(chance: random.Random, inputs: dict[str, int]) -> Draw:
    """For models that are too slow for many networks. `inputs` says how many sizes of input each family has.

    The directories have the same sizes, each with a network of another width, so the draw of sizes decides nothing.
    """
    draw = Draw({}, {}, {})
    for name, count in inputs.items():
        widths = chance.sample(WIDTHS[name], len(draw))
        for turn, size in enumerate(chance.sample(FAMILIES[name].inputs, count)):
            for place, tables in enumerate(draw):
                width = widths[(place + turn) % len(widths)]
                tables[f"{name}_{width}_{size}"] = network(name, width, size)
    return draw


def draw_short(chance: random.Random, names: Iterable[str]) -> Draw:
    """For a quick instance: the second stage of a network of each family, on three neighbouring sizes of input.

    With so few layers, another width would make the hold-out another problem.
    """
    draw = Draw({}, {}, {})
    for name in names:
        width, inputs = chance.choice(WIDTHS[name]), FAMILIES[name].inputs
        middle = chance.randrange(1, len(inputs) - 1)
        for tables, place in zip(draw, [middle, *chance.sample([middle - 1, middle + 1], 2)], strict=True):
            layers = network(name, width, inputs[place])
            tables[f"{name}_{width}_{inputs[place]}"] = [layer for layer in layers if layer.stage == f"{name}2"]
    return draw


def write_draw(out: Path, draw: Draw) -> None:
    for directory, tables in draw._asdict().items():
        (out / directory).mkdir()
        for name, layers in tables.items():
            with (out / directory / f"{name}.csv").open("w") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(COLUMNS)
                writer.writerows([*layer[:-1], *layer.shape] for layer in layers)
