"""The layers that multiply, in five families of networks, for one input. Each network has four stages."""

from collections.abc import Iterator

from adapters.networks.layers import Shape

Rows = Iterator[tuple[int, str, int, Shape]]
"""Stage, name, repeats and shape. A stage runs each of its rows `repeats` times."""

CLASSES = 1000
HEAD_WIDTH = 64
PATCH = 16
RESNET_BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3), 101: (3, 4, 23, 3)}
MOBILENET_BLOCKS = [
    # stage, filters, blocks, stride
    (1, 24, 2, 2),
    (2, 32, 3, 2),
    (3, 64, 4, 2),
    (3, 96, 3, 1),
    (4, 160, 3, 2),
    (4, 320, 1, 1),
]


def convolution(side: int, channels: int, filters: int, kernel: int = 1, stride: int = 1) -> Shape:
    return Shape(1, side, side, channels, filters, kernel, stride)


def depthwise(side: int, channels: int, stride: int = 1) -> Shape:
    return Shape(channels, side, side, 1, 1, 3, stride)


def product(tokens: int, channels: int, filters: int, groups: int = 1) -> Shape:
    return Shape(groups, 1, tokens, channels, filters)


def resnet(depth: int, image: int, first_width: int = 64) -> Rows:
    """With two 3×3 convolutions in a block: He et al., 2016."""
    yield 1, "stem", 1, convolution(image // 2, 3, first_width, 7, 2)
    for stage, blocks in enumerate(RESNET_BLOCKS[depth], 1):
        side, width = image >> (stage + 1), first_width << (stage - 1)
        if stage > 1:
            yield stage, "down", 1, convolution(side, width // 2, width, 3, 2)
            yield stage, "shortcut", 1, convolution(side, width // 2, width, 1, 2)
        yield stage, "conv", 2 * blocks - (stage > 1), convolution(side, width, width, 3)
    yield 4, "classifier", 1, product(1, 8 * first_width, CLASSES)


def resnet18(first_width: int, image: int) -> Rows:
    return resnet(18, image, first_width)


def bottleneck(depth: int, image: int) -> Rows:
    """The deeper ResNets of the same paper, which stride in a stage's first 1×1 convolution."""
    yield 1, "stem", 1, convolution(image // 2, 3, 64, 7, 2)
    for stage, blocks in enumerate(RESNET_BLOCKS[depth], 1):
        side, width = image >> (stage + 1), 32 << stage
        channels, stride = (64, 1) if stage == 1 else (2 * width, 2)
        yield stage, "first", 1, convolution(side, channels, width, 1, stride)
        yield stage, "shortcut", 1, convolution(side, channels, 4 * width, 1, stride)
        yield stage, "reduce", blocks - 1, convolution(side, 4 * width, width)
        yield stage, "conv", blocks, convolution(side, width, width, 3)
        yield stage, "expand", blocks, convolution(side, width, 4 * width)
    yield 4, "classifier", 1, product(1, 2048, CLASSES)


def mobilenet(percent: int, image: int) -> Rows:
    """MobileNetV2 at a percentage of its width: Sandler et al., 2018."""

    def scaled(filters: int) -> int:
        return (filters * percent + 400) // 800 * 8

    side, channels = image // 2, scaled(16)
    yield 1, "stem", 1, convolution(side, 3, scaled(32), 3, 2)
    yield 1, "depthwise", 1, depthwise(side, scaled(32))
    yield 1, "project", 1, convolution(side, scaled(32), channels)
    for stage, filters, blocks, stride in MOBILENET_BLOCKS:
        width = scaled(filters)
        yield stage, "expand", 1, convolution(side, channels, 6 * channels)
        side //= stride
        yield stage, "depthwise", 1, depthwise(side, 6 * channels, stride)
        yield stage, "project", 1, convolution(side, 6 * channels, width)
        if blocks > 1:
            yield stage, "expand", blocks - 1, convolution(side, width, 6 * width)
            yield stage, "depthwise", blocks - 1, depthwise(side, 6 * width)
            yield stage, "project", blocks - 1, convolution(side, 6 * width, width)
        channels = width
    last = max(1280, scaled(1280))
    yield 4, "last", 1, convolution(side, channels, last)
    yield 4, "classifier", 1, product(1, last, CLASSES)


def bert(width: int, tokens: int) -> Rows:
    """An encoder of twelve blocks: Devlin et al., 2019."""
    heads = width // HEAD_WIDTH
    for stage in range(1, 5):
        yield stage, "qkv", 3, product(tokens, width, 3 * width)
        yield stage, "scores", 3, product(tokens, HEAD_WIDTH, tokens, heads)
        yield stage, "context", 3, product(tokens, tokens, HEAD_WIDTH, heads)
        yield stage, "output", 3, product(tokens, width, width)
        yield stage, "up", 3, product(tokens, width, 4 * width)
        yield stage, "down", 3, product(tokens, 4 * width, width)


def vit(width: int, image: int) -> Rows:
    """A vision transformer that pools its patches, and so has no class token: Dosovitskiy et al., 2021."""
    tokens = (image // PATCH) ** 2
    yield 1, "patches", 1, product(tokens, 3 * PATCH**2, width)
    yield from bert(width, tokens)
    yield 4, "classifier", 1, product(1, width, CLASSES)
