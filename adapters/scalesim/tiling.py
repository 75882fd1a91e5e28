"""Cuts a layer into tiles that fit the SRAMs, as a compiler would.

SCALE-Sim's own read buffer is a window on a cyclic stream, and can fetch ten times what a tiled scratchpad would. So it
times only the folds of tiles that are in SRAM. The tiles that are tried do not depend on the SRAMs' sizes, so a larger
SRAM can only add to those that fit.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from adapters.networks.layers import Shape
from numpy.typing import NDArray

from adapters.scalesim.folds import AXES, fold_cycles

Integers = NDArray[np.int64]

SUM_BYTES = 4
STREAM_UNIT = 16
MULTIPLES = sorted(base << shift for base in (1, 3) for shift in range(40))
"""1, 2, 3, 4, 6, 8, 12 and so on."""


class NoTileFits(ValueError):
    def __init__(self, dataflow: str) -> None:
        super().__init__(f"with the dataflow {dataflow}, the smallest tile does not fit in half of each SRAM")


@dataclass(frozen=True)
class Core:
    """Equal arrays that share three SRAMs."""

    rows: int
    columns: int
    ifmap_kb: int
    filter_kb: int
    ofmap_kb: int
    arrays: int = 1

    @property
    def pes(self) -> int:
        return self.arrays * self.rows * self.columns


class Product(NamedTuple):
    """g independent products of an m×k matrix of inputs and a k×n matrix of weights."""

    g: int
    m: int
    k: int
    n: int


class Tiling(NamedTuple):
    compute_cycles: int
    dram_bytes: int
    tile: Product

    def cycles(self, bandwidth: float) -> float:
        """The next tile loads while this one is computed."""
        return max(self.compute_cycles, self.dram_bytes / bandwidth)


def lowered(shape: Shape) -> Product:
    return Product(shape.groups, shape.height * shape.width, shape.kernel**2 * shape.channels, shape.filters)


@lru_cache(maxsize=1 << 16)
def best_tiling(layer: Product, core: Core, dataflow: str, bandwidth: float) -> Tiling:
    """The fastest at this bandwidth; of equals, that with the least traffic, and then the least computing."""
    tiles = fitting_tiles(layer, core, dataflow)
    compute, traffic = compute_cycles(layer, tiles, core, dataflow), dram_bytes(layer, tiles)
    best = np.lexsort((compute, traffic, np.maximum(compute, traffic / bandwidth)))[0]
    return Tiling(int(compute[best]), int(traffic[best]), Product(*(int(sizes[best]) for sizes in tiles.values())))


def check_fit(core: Core, dataflow: str) -> None:
    """Raises NoTileFits unless the core can run every layer."""
    longest = max(core.rows, core.columns, STREAM_UNIT)
    fitting_tiles(Product(1, longest, longest, longest), core, dataflow)


def fitting_tiles(layer: Product, core: Core, dataflow: str) -> dict[str, Integers]:
    """For each loop, its length in each tile that fits. The SRAMs are double-buffered, so a tile has half of each."""
    units = dict(zip(("g", *AXES[dataflow]), (1, core.rows, core.columns, STREAM_UNIT), strict=True))
    lengths = [tile_lengths(size, units[loop]) for loop, size in layer._asdict().items()]
    g, m, k, n = np.ix_(*lengths)
    fits = (
        (g * m * k <= core.ifmap_kb * 512)
        & (g * k * n <= core.filter_kb * 512)
        & (g * m * n * SUM_BYTES <= core.ofmap_kb * 512)
    )
    if not fits.any():
        raise NoTileFits(dataflow)
    return {loop: sizes[chosen] for loop, sizes, chosen in zip("gmkn", lengths, fits.nonzero(), strict=True)}


@cache
def tile_lengths(size: int, unit: int) -> Integers:
    return np.array([*(unit * multiple for multiple in MULTIPLES if unit * multiple < size), size])


def compute_cycles(layer: Product, tiles: dict[str, Integers], core: Core, dataflow: str) -> Integers:
    down, across, streamed = AXES[dataflow]
    size = layer._asdict()
    folds = layer.g * parts(size[down], core.rows) * parts(size[across], core.columns)
    folds_in_a_tile = tiles["g"] * parts(tiles[down], core.rows) * parts(tiles[across], core.columns)
    busy_arrays = np.minimum(core.arrays, folds_in_a_tile)

    def stream_cycles(length: int) -> int:
        whole, rest = divmod(int(size[streamed]), length)
        fold = (core.rows, core.columns, dataflow)
        return whole * fold_cycles(*fold, length) + fold_cycles(*fold, rest)

    lengths, which = np.unique(tiles[streamed], return_inverse=True)
    cycles: Integers = parts(folds, busy_arrays) * np.array([stream_cycles(int(each)) for each in lengths])[which]
    return cycles


def dram_bytes(layer: Product, tiles: dict[str, Integers]) -> Integers:
    """The tiles along k come one after another, so no partial sum leaves the chip."""
    inputs, weights, outputs = layer.m * layer.k, layer.k * layer.n, layer.m * layer.n
    inputs_again, weights_again = inputs * parts(layer.n, tiles["n"]), weights * parts(layer.m, tiles["m"])
    one_stays = np.minimum(inputs + weights_again, inputs_again + weights)
    reads = np.where(tiles["k"] == layer.k, one_stays, inputs_again + weights_again)
    traffic: Integers = layer.g * (reads + outputs)
    return traffic


def parts(size: int | Integers, length: int | Integers) -> Integers:
    count: Integers = np.floor_divide(size + length - 1, length)
    return count
