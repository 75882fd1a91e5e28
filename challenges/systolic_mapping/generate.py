"""An instance has its own networks, sizes of their inputs, cores and DRAM bandwidth."""

import random
from functools import cache
from itertools import permutations, product

from adapters.networks.generation.annealing import Values
from adapters.networks.generation.draws import FAMILIES, Draw, network, write_draw
from adapters.networks.generation.instance import AcceleratorInstance, mean_log
from adapters.networks.layers import Layer

from adapters.scalesim import schedule

MODELS = {"resnet": (18, 34), "mobilenet": (100, 140), "vit": (384,), "bert": (512,)}
"""Of like lengths, so that no one network decides."""
NETWORKS = tuple(MODELS)
SIZES = 3
"""A network's input has one of this many neighbouring sizes."""
SHAPES = [(64, 64), (96, 48), (32, 96), (32, 64), (64, 32), (48, 24), (32, 32), (16, 64), (16, 32), (24, 16), (12, 12)]
QUICK_BASELINE = (
    "The best of all ways to give each network a core of its own, and of giving all the cores to one network after "
    "another. Each stage has the dataflow in which it would be fastest alone"
)
"""A short search seldom beats the card's baseline by enough."""


def draw_frames(chance: random.Random, rounds: int) -> Draw:
    """A frame has one input for each network. Each directory has each size `rounds` times, in frames of its own."""
    variants = {}
    for name in NETWORKS:
        family = FAMILIES[name]
        model, first = chance.choice(MODELS[name]), chance.randint(2, len(family.inputs) - SIZES)
        variants[name] = [network(name, model, size) for size in family.inputs[first : first + SIZES]]
    draw, taken = Draw({}, {}, {}), set()
    for tables in draw:
        while len(tables) < rounds * SIZES:
            frames = set(zip(*(chance.sample(range(SIZES), SIZES) for _ in NETWORKS), strict=True))
            if taken.isdisjoint(frames):
                taken |= frames
                for frame in sorted(frames):
                    networks = [variants[name][size] for name, size in zip(NETWORKS, frame, strict=True)]
                    tables[f"frame{len(tables) + 1}"] = [layer for layers in networks for layer in layers]
    return draw


def vary(instance: AcceleratorInstance) -> None:
    chance, parameters = instance.chance, instance.card["parameters"]
    parameters["dram_bytes_per_cycle"] = chance.choice([48, 64, 96, 128])
    for core, shape in zip(parameters["cores"].values(), chance.sample(SHAPES, 4), strict=True):
        core["rows"], core["columns"] = shape
        core.update({sram: chance.choice([48, 64, 128, 192]) for sram in ("ifmap_kb", "filter_kb", "ofmap_kb")})


class Model:
    """The verifier's, except that it tiles each stage only once for each choice of its knobs."""

    def __init__(self, instance: AcceleratorInstance, frames: list[list[Layer]]) -> None:
        self.parameters = instance.card["parameters"]
        self.frames = frames
        self.networks = {layer.stage: layer.network for layer in frames[0]}
        self.in_each_frame = cache(self._in_each_frame)

    def _in_each_frame(self, stage: str, cores: str, dataflow: str) -> list[schedule.Stage]:
        settings = self.parameters | {stage: {"cores": cores, "dataflow": dataflow}}
        return [schedule.stage_of(stage, settings, layers) for layers in self.frames]

    def cost(self, values: Values) -> float:
        issued = schedule.issue_order(values["order"], self.networks)
        stages = [self.in_each_frame(name, values[f"{name}.cores"], values[f"{name}.dataflow"]) for name in issued]
        return mean_log(self.cycles(list(frame)) for frame in zip(*stages, strict=True))

    def cycles(self, stages: list[schedule.Stage]) -> float:
        return max(schedule.finishing_times(stages, self.parameters["dram_bytes_per_cycle"]))

    def conventional(self, cores_of_networks: tuple[str, ...]) -> Values:
        values: Values = {}
        for stage, name in self.networks.items():
            cores = cores_of_networks[NETWORKS.index(name)]
            values |= {f"{stage}.cores": cores, f"{stage}.dataflow": self.fastest_dataflow(stage, cores)}
        return values | {"order": list(self.networks)}

    def fastest_dataflow(self, stage: str, cores: str) -> str:
        def alone(dataflow: str) -> float:
            return sum(self.cycles([each]) for each in self.in_each_frame(stage, cores, dataflow))

        return min(("os", "ws", "is"), key=alone)


def main() -> None:
    instance = AcceleratorInstance()
    draw = draw_frames(instance.chance, rounds=1 if instance.quick else 3)
    write_draw(instance.out, draw)
    if not instance.public:
        vary(instance)
    model = Model(instance, list(draw.workloads.values()))
    placements = permutations("ABCD") if instance.quick else product("ABCD", repeat=4)
    conventions = sorted(map(model.conventional, [*placements, ("ABCD",) * 4]), key=model.cost)
    if instance.quick:
        instance.card["baseline"]["description"] = QUICK_BASELINE
    starts, steps = (conventions[:1], 1500) if instance.quick else (conventions[:2], 9000)
    instance.finish(conventions[0], starts, model.cost, steps)


if __name__ == "__main__":
    main()
