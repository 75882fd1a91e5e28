"""Small networks of six kinds, as workloads.

Each function draws a network's shape, and runs it on an input whose `size` is between 0 and 1: a smaller or larger
image, sequence or batch. At every size, each layer fits the buffers.
"""

from collections.abc import Callable
from random import Random
from typing import Any

from adapters.zigzag_cim.measures import Product

Workload = dict[str, Any]


def product(fan_in: int, filters: int, pixels: int = 1, times: int = 1) -> Product:
    return {"C": fan_in, "K": filters, "pixels": pixels, "times": times}


def between(smallest: int, largest: int, size: float) -> int:
    return round(smallest + size * (largest - smallest))


def residual(draw: Random, size: float) -> Workload:
    """Two stages of 3×3 convolutions on a small image."""
    width, side = draw.choice([16, 20, 24, 32]), between(11, 16, size)
    first = product(9 * width, width, side**2, times=draw.randint(1, 2))
    second = product(18 * width, 2 * width, (side // 2) ** 2, times=draw.randint(1, 3))
    return {"batch": 1, "layers": [product(27, width, side**2), first, second]}


def keywords(draw: Random, size: float) -> Workload:
    """A 10×4 convolution on a spectrogram, and then pointwise layers."""
    width, pixels = draw.choice([48, 64, 72, 80, 96]), 5 * between(14, 25, size)
    pointwise = product(width, width, pixels, times=draw.randint(3, 5))
    return {"batch": 1, "layers": [product(40, width, pixels), pointwise, product(width, 12)]}


def bottlenecks(draw: Random, size: float) -> Workload:
    """The pointwise layers of inverted residual blocks."""
    width, pixels, blocks = draw.choice([16, 24, 32, 40]), between(6, 9, size) ** 2, draw.randint(2, 4)
    wide = width * draw.choice([4, 6])
    pair = [product(width, wide, pixels, blocks), product(wide, width, pixels, blocks)]
    return {"batch": 1, "layers": [*pair, product(width, 128, pixels)]}


def autoencoder(draw: Random, size: float) -> Workload:
    features, width = draw.choice([320, 400, 512, 640]), draw.choice([80, 96, 112, 128])
    layers = [product(features, width), product(width, width, times=draw.randint(2, 6)), product(width, features)]
    return {"batch": between(12, 24, size), "layers": layers}


def transformer(draw: Random, size: float) -> Workload:
    """The weights of an encoder: four projections and a feed-forward pair in each block."""
    width, tokens, blocks = draw.choice([48, 64, 80, 96]), between(24, 48, size), draw.randint(2, 4)
    wide = width * draw.choice([2, 3, 4])
    pair = [product(width, wide, tokens, blocks), product(wide, width, tokens, blocks)]
    return {"batch": 1, "layers": [product(width, width, tokens, 4 * blocks), *pair]}


def recurrent(draw: Random, size: float) -> Workload:
    """One time step of two LSTM layers, for several streams."""
    features, width = draw.choice([24, 40, 64]), draw.choice([48, 64, 80, 96])
    layers = [product(features + width, 4 * width), product(2 * width, 4 * width), product(width, 32)]
    return {"batch": between(8, 16, size), "layers": layers}


Kind = Callable[[Random, float], Workload]
KINDS: list[Kind] = [residual, keywords, bottlenecks, autoencoder, transformer, recurrent]
