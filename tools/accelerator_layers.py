"""Regenerates the workloads and evidence of the SCALE-Sim and ZigZag challenges.

Run `python -m tools.accelerator_layers` from the repository's root.
"""

import csv
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
CHALLENGES = Path("challenges")


class Layer(NamedTuple):
    height: int
    width: int
    channels: int
    filters: int
    kernel: int = 1
    stride: int = 1


def square(side: int, *rest: int) -> Layer:
    return Layer(side, side, *rest)


def wake_words(image: int) -> dict[str, Layer]:
    """The distinct pointwise layers of MobileNetV1 at width 0.25, each with the factor by which its image shrank."""
    layers = {
        "pw2": (4, 16, 32),
        "pw3": (4, 32, 32),
        "pw4": (8, 32, 64),
        "pw5": (8, 64, 64),
        "pw6": (16, 64, 128),
        "pw7": (16, 128, 128),
        "pw12": (32, 128, 256),
    }
    return {name: square(math.ceil(image / shrink), *rest) for name, (shrink, *rest) in layers.items()}


TINY = {f"mobilenetv1_{name}": layer for name, layer in wake_words(96).items()} | {
    "dscnn_pw": Layer(25, 5, 64, 64),
    "lenet5_c1": square(28, 1, 6, 5),
    "lenet5_c3": square(10, 6, 16, 5),
    "lenet5_f6": square(1, 120, 84),
}
IMAGENET = {
    "resnet18_layer1": square(56, 64, 64, 3),
    "resnet18_layer2_first": square(28, 64, 128, 3, 2),
    "resnet18_layer2": square(28, 128, 128, 3),
    "resnet18_layer3_first": square(14, 128, 256, 3, 2),
    "resnet18_layer3": square(14, 256, 256, 3),
    "resnet18_layer4_first": square(7, 256, 512, 3, 2),
    "resnet18_layer4": square(7, 512, 512, 3),
    "mobilenetv2_expand3": square(56, 24, 144),
    "mobilenetv2_project4": square(28, 144, 32),
    "mobilenetv2_expand5": square(28, 32, 192),
    "mobilenetv2_expand8": square(14, 64, 384),
    "mobilenetv2_project12": square(14, 576, 96),
    "mobilenetv2_expand15": square(7, 160, 960),
    "mobilenetv2_project15": square(7, 960, 160),
}


def write_inputs(directory: str, inputs: dict[str, Row]) -> None:
    (CHALLENGES / directory).mkdir(parents=True, exist_ok=True)
    for name, fields in inputs.items():
        (CHALLENGES / directory / f"{name}.json").write_text(json.dumps(fields) + "\n")


def write_evidence(challenge: str, name: str, rows: Iterable[Row]) -> None:
    first, *rest = rows
    path = CHALLENGES / challenge / "evidence" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        writer = csv.DictWriter(file, first, lineterminator="\n")
        writer.writeheader()
        writer.writerows([first, *rest])


def summary(name: str, layer: Layer) -> Row:
    pixels, fan_in = layer.height * layer.width, layer.kernel**2 * layer.channels
    inputs = math.prod((side - 1) * layer.stride + layer.kernel for side in layer[:2]) * layer.channels
    return {
        "layer": name,
        **layer._asdict(),
        "macs": pixels * fan_in * layer.filters,
        "input_bytes": inputs,
        "weight_bytes": fan_in * layer.filters,
        "output_bytes": pixels * layer.filters,
    }


def for_scalesim(layers: dict[str, Layer], *names: str) -> dict[str, Row]:
    return {name: {"name": name, **layers[name]._asdict()} for name in names}


def for_zigzag(*names: str) -> dict[str, Row]:
    loops = {"OY": "height", "OX": "width", "C": "channels", "K": "filters", "FX": "kernel", "FY": "kernel"}
    fields = loops | {"stride": "stride"}
    return {name: {key: getattr(IMAGENET[name], field) for key, field in fields.items()} for name in names}


def systolic() -> None:
    scored = for_scalesim(TINY, "mobilenetv1_pw4", "mobilenetv1_pw7", "dscnn_pw", "lenet5_c3")
    write_inputs("systolic_array/workloads", scored)
    write_inputs("systolic_array/holdout", for_scalesim(TINY, "mobilenetv1_pw2", "mobilenetv1_pw6", "lenet5_f6"))
    write_evidence("systolic_array", "layers.csv", (summary(*item) for item in TINY.items()))

    names = ["pw2", "pw5", "pw7", "pw12"]
    write_inputs("systolic_mapping/workloads", for_scalesim(wake_words(96), *names))
    write_inputs("systolic_mapping/holdout", for_scalesim(wake_words(80), *names))
    rows = ({"image": image, **summary(name, wake_words(image)[name])} for name in names for image in (64, 128))
    write_evidence("systolic_mapping", "layers.csv", rows)


def imagenet() -> None:
    resnet, expand, project = "resnet18_layer", "mobilenetv2_expand", "mobilenetv2_project"
    splits = {
        "layer_mapping/workloads": [f"{resnet}1", f"{resnet}3", f"{resnet}3_first", f"{expand}3", f"{project}12"],
        "layer_mapping/holdout": [f"{resnet}2", f"{resnet}4_first", f"{expand}8", f"{project}4"],
        "accelerator_memory/workloads": [f"{resnet}1", f"{resnet}3", f"{expand}5", f"{project}15"],
        "accelerator_memory/holdout": [f"{resnet}2_first", f"{resnet}4", f"{expand}8"],
    }
    for directory, names in splits.items():
        write_inputs(directory, for_zigzag(*names))
    for challenge in "layer_mapping", "accelerator_memory":
        write_evidence(challenge, "layers.csv", (summary(*item) for item in IMAGENET.items()))


if __name__ == "__main__":
    systolic()
    imagenet()
