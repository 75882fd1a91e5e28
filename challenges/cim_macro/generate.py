"""Writes an instance: six networks of its own, and its own area, noise and accuracy floor."""

from random import Random

from adapters.zigzag_cim.generation.instance import Effort, Instance
from adapters.zigzag_cim.generation.networks import KINDS

AREAS_MM2 = [0.1, 0.12, 0.14, 0.16, 0.18, 0.25, 0.3, 0.35, 0.4]
PLAIN = {"weight_sets": 1, "activation_port_bits": 256, "weight_port_bits": 256}
RULE = "The best design that a search found with one set of weights and 256-bit ports, within the same bounds"


def main() -> None:
    instance = Instance(full=Effort(6, 4000, 70, verdicts=30), quick=Effort(1, 500, 10, verdicts=0))
    draw = instance.draw
    workloads, layers = [], []
    for kind in draw.sample(KINDS, 3) if instance.quick else KINDS:
        name, shape, size = kind.__name__, draw.getrandbits(32), draw.random()
        workloads.append(kind(Random(shape), size))
        instance.write(f"workloads/{name}.json", workloads[-1])
        instance.write(f"holdout/{name}.json", kind(Random(shape), (size + 0.5) % 1))

        smallest, largest = kind(Random(shape), 0), kind(Random(shape), 1)
        for small, large in zip(smallest["layers"], largest["layers"], strict=True):
            sizes = {"least_ox": small["pixels"] * smallest["batch"], "most_ox": large["pixels"] * largest["batch"]}
            layers.append({"network": name, "C": small["C"], "K": small["K"], "times": small["times"], **sizes})
    instance.write_table("evidence/layers.csv", layers)

    problem = instance.problem(workloads, AREAS_MM2, trainings=3, chips=2)
    instance.finish(problem, PLAIN, RULE)


if __name__ == "__main__":
    main()
