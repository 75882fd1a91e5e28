"""Trains a small quantised network on handwritten digits, and measures its accuracy on a crossbar.

The data are the 1,797 8×8 images of "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak, UCI
Machine Learning Repository) that scikit-learn ships. Every matrix product is exact and all noise is seeded, so the
result does not depend on the order in which a processor or a BLAS library adds.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import distribution
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Random = np.random.Generator

SIDE, CLASSES, BRIGHTEST = 8, 10, 16
TRAINING_IMAGES, CALIBRATION_IMAGES = 1000, 100
EPOCHS, BATCH, LEARNING_RATE = 10, 50, 0.07
GRADIENT_UNIT = 2**16
STRENGTH_STEPS = 64


@dataclass(frozen=True)
class Layer:
    """A convolution on a square input of width `side`. A fully connected layer's kernel covers the whole input."""

    side: int
    channels: int
    filters: int
    kernel: int
    stride: int = 1
    padding: int = 0

    @property
    def output_side(self) -> int:
        return (self.side + 2 * self.padding - self.kernel) // self.stride + 1

    @property
    def fan_in(self) -> int:
        return self.kernel**2 * self.channels


@dataclass(frozen=True)
class Network:
    """3×3 convolutions with padding 1 (stride 1, then 2), hidden fully connected layers, and ten outputs."""

    convolutions: tuple[int, ...]
    hidden: tuple[int, ...]
    weight_bits: int
    activation_bits: int

    def __post_init__(self) -> None:
        if not (2 <= self.weight_bits <= 10 and 1 <= self.activation_bits <= 10):
            raise ValueError("weights must have 2 to 10 bits, with their sign, and activations 1 to 10")

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = []
        side, channels = SIDE, 1
        for index, filters in enumerate([*self.convolutions, *self.hidden, CLASSES]):
            if index < len(self.convolutions):
                layers.append(Layer(side, channels, filters, kernel=3, stride=2 if index else 1, padding=1))
            else:
                layers.append(Layer(side, channels, filters, kernel=side))
            side, channels = layers[-1].output_side, filters
        return layers

    @property
    def largest_weight(self) -> int:
        return (1 << self.weight_bits - 1) - 1

    def gain(self, layer: Layer) -> float:
        """What one unit of a layer's dot products is worth, where activations span 0 to 1."""
        return 2 / math.sqrt(layer.fan_in) / self.largest_weight / ((1 << self.activation_bits) - 1)

    def activate(self, values: Array) -> Array:
        return np.asarray(np.rint(np.clip(values, 0, 1) * ((1 << self.activation_bits) - 1)))


@dataclass(frozen=True)
class Crossbar:
    """An analog array. Each conversion sums `rows` products of `dac_bits` of an input and `cell_bits` of a weight.

    Weights are stored with an offset that is removed digitally or, if `differential`, as a pair of magnitudes
    that are subtracted before the conversion.
    """

    rows: int
    adc_bits: int
    dac_bits: int = 1
    cell_bits: int = 1
    differential: bool = False
    cell_noise: float = 0
    """The standard deviation of a cell's strength, as a share of it. It is drawn once for each cell of a chip."""
    read_noise: float = 0
    """The standard deviation of the noise in each conversion, as a share of the largest sum that `rows` can make."""

    def multiply(self, inputs: Array, weights: Array, network: Network, calibration_rows: int, chip: Random) -> Array:
        """`inputs @ weights` through the ADCs, whose range is the largest sum in the first `calibration_rows`."""
        offset = 0 if self.differential else network.largest_weight + 1
        ideal_cells = slices(weights + offset, network.weight_bits - self.differential, self.cell_bits)
        cells = [(value, self.manufactured(cell, chip)) for value, cell in ideal_cells]
        drives = slices(inputs, network.activation_bits, self.dac_bits)
        tiles = [slice(start, start + self.rows) for start in range(0, len(weights), self.rows)]

        total = np.zeros((len(inputs), weights.shape[1]))
        for (drive_value, drive), (cell_value, cell), tile in product(drives, cells, tiles):
            step, codes = self.convert(drive[:, tile] @ cell[tile], calibration_rows, chip)
            total += codes * np.float64(step * drive_value * cell_value)
        return np.asarray(total - offset * inputs.sum(axis=1, keepdims=True))

    def manufactured(self, cells: Array, chip: Random) -> Array:
        """Strengths are multiples of 1 / STRENGTH_STEPS, so that their sums are still exact."""
        strengths = np.maximum(0, 1 + self.cell_noise * chip.standard_normal(cells.shape, np.float32))
        return np.asarray(cells * np.rint(strengths * STRENGTH_STEPS) / STRENGTH_STEPS)

    def convert(self, sums: Array, calibration_rows: int, chip: Random) -> tuple[float, Array]:
        """The ADC's step, which is never finer than one product, and its codes."""
        largest_code = (1 << self.adc_bits - self.differential) - 1
        step = max(1.0, float(np.abs(sums[:calibration_rows]).max()) / max(1, largest_code))
        full_scale = self.rows * ((1 << self.dac_bits) - 1) * ((1 << self.cell_bits) - 1)
        noisy = sums + self.read_noise * full_scale * chip.standard_normal(sums.shape, np.float32)
        return step, np.clip(np.rint(noisy / step), -largest_code if self.differential else 0, largest_code)


@dataclass(frozen=True)
class Trained:
    """A network with its weights, and the images on which it is calibrated and then tested."""

    network: Network
    seed: int
    weights: list[Array]
    images: Array
    labels: Array

    def accuracy(self, crossbar: Crossbar | None, chip_number: int) -> float:
        """The share of the unseen images that it gets right on one chip. Without a crossbar, arithmetic is exact."""
        network, inputs = self.network, self.images
        chip = np.random.default_rng([self.seed, 1 + chip_number])
        for layer, weights in zip(network.layers, self.weights, strict=True):
            rows = unfold(inputs, layer)
            calibration_rows = CALIBRATION_IMAGES * layer.output_side**2
            sums = crossbar.multiply(rows, weights, network, calibration_rows, chip) if crossbar else rows @ weights
            inputs = network.activate(sums * network.gain(layer))
        return float(np.mean(sums[CALIBRATION_IMAGES:].argmax(axis=1) == self.labels))


def accuracy(network: Network, crossbar: Crossbar | None, seeds: Iterable[int], chips: int = 1) -> float:
    """The mean over one training for each seed, and `chips` draws of the analog noise for each training."""
    networks = [trained(network, seed) for seed in seeds]
    return fmean(each.accuracy(crossbar, number) for each in networks for number in range(chips))


@lru_cache(maxsize=1024)
def trained(network: Network, seed: int) -> Trained:
    """The seed draws the split and the initial weights. Training knows the quantisation, but not the crossbar."""
    random = np.random.default_rng(seed)
    table = random.permutation(data_set())
    images = network.activate(table[:, :-1].reshape(-1, SIDE, SIDE, 1) / BRIGHTEST)
    labels = table[:, -1]
    weights = train(network, images[:TRAINING_IMAGES], labels[:TRAINING_IMAGES], random)
    kept = images[TRAINING_IMAGES - CALIBRATION_IMAGES :].astype(np.int16)
    return Trained(network, seed, weights, kept, labels[TRAINING_IMAGES:])


@cache
def data_set() -> Array:
    """One row for each image: its pixels, and then its label."""
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    return np.loadtxt(str(path), delimiter=",", dtype=int)


def train(network: Network, images: Array, labels: Array, random: Random) -> list[Array]:
    """Whole-number weights, by RMSProp on real-valued copies between −1 and 1."""
    latent = [random.random((layer.fan_in, layer.filters)) * 1.6 - 0.8 for layer in network.layers]
    power: list[Any] = [None] * len(latent)
    batches = np.concatenate([random.permutation(len(images)) for _ in range(EPOCHS)]).reshape(-1, BATCH)
    for step, batch in enumerate(batches):
        weights = [np.rint(real * network.largest_weight) for real in latent]
        rate = LEARNING_RATE * (1 - step / len(batches))
        for index, gradient in enumerate(gradients(network, weights, images[batch], labels[batch])):
            square = gradient * gradient
            power[index] = 0.95 * power[index] + 0.05 * square if step else square
            latent[index] = np.clip(latent[index] - rate * gradient / np.sqrt(power[index] + 1), -1, 1)
    return [np.rint(real * network.largest_weight) for real in latent]


def gradients(network: Network, weights: list[Array], inputs: Array, labels: Array) -> list[Array]:
    """Of the squared multi-class hinge loss, up to a factor for each layer. Rounding passes them straight through."""
    layers = network.layers
    rows, values = [], []
    for layer, matrix in zip(layers, weights, strict=True):
        rows.append(unfold(inputs, layer))
        values.append(rows[-1] @ matrix * network.gain(layer))
        inputs = network.activate(values[-1])

    right = np.eye(CLASSES, dtype=bool)[labels]
    error = np.rint(np.maximum(0, 1 + values[-1] - values[-1][right][:, None]) * ~right * GRADIENT_UNIT)
    error[right] = -error.sum(axis=1)
    errors = [error]
    for index in range(len(layers) - 1, 0, -1):
        spread = fold(errors[0] @ weights[index].T, layers[index])
        unclipped = (values[index - 1] > 0) & (values[index - 1] < 1)
        errors.insert(0, np.rint(spread / network.largest_weight) * unclipped)
    return [row.T @ error for row, error in zip(rows, errors, strict=True)]


def unfold(inputs: Array, layer: Layer) -> Array:
    """One row for each output pixel, holding the inputs that it sums: channels vary fastest."""
    images = inputs.reshape(-1, layer.side, layer.side, layer.channels)
    if layer.padding:
        edge = (layer.padding, layer.padding)
        padded = np.pad(images, ((0, 0), edge, edge, (0, 0)))
        windows = sliding_window_view(padded, (layer.kernel, layer.kernel, layer.channels), axis=(1, 2, 3))
        images = windows[:, :: layer.stride, :: layer.stride]
    return images.reshape(-1, layer.fan_in)


def fold(rows: Array, layer: Layer) -> Array:
    """The transpose of `unfold`: one row for each input pixel."""
    if not layer.padding:
        return rows.reshape(-1, layer.channels)
    windows = rows.reshape(-1, layer.output_side, layer.output_side, layer.kernel, layer.kernel, layer.channels)
    side, reach = layer.side + 2 * layer.padding, layer.output_side * layer.stride
    padded = np.zeros((len(windows), side, side, layer.channels))
    for y, x in product(range(layer.kernel), repeat=2):
        padded[:, y : y + reach : layer.stride, x : x + reach : layer.stride] += windows[:, :, :, y, x]
    inside = slice(layer.padding, -layer.padding)
    return padded[:, inside, inside].reshape(-1, layer.channels)


def slices(values: Array, bits: int, width: int) -> list[tuple[int, Array]]:
    """Cuts magnitudes of `bits` bits into signed pieces of `width` bits, each with its place value."""
    signs, magnitudes = np.sign(values).astype(np.float32), np.abs(values).astype(np.int16)
    return [(1 << shift, signs * (magnitudes >> shift & (1 << width) - 1)) for shift in range(0, bits, width)]
